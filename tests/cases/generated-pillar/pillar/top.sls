base:
  'm000': ["m000.a", "m000.d"]
  'm001': ["m001.b", {"ignore_missing": true}]
  'm002': ["m002.c"]
  'm002*': ["m002.b", "m002.d", {"order": -1}]
  'm003': ["m003.b"]
  'm003*': ["m003.b", {"ignore_missing": true}]
