#!yamlex
groups: !aggregate [web]
quota: !aggregate {tmp: 2, deep: !aggregate {b: 2}}
