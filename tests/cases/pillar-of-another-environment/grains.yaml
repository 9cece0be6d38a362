web1: {tier: 1}
web2: {tier: 2}
db1: {tier: 3}
