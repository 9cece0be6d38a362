dev:
  'x,m000': [{"match": "list"}, "m000.c", {"base": "m000.[ab]"}]
  'm001': ["m001.c", {"base": "m001.b"}]
