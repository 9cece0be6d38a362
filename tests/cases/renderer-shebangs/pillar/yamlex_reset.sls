#!jinja|yamlex
list: !aggregate [{{ 1 + 1 }}]
!reset list: [3]
