#!yamlex
groups: !aggregate [adm]
quota: !aggregate {home: 1, deep: !aggregate {a: 1}}
