#!yamlex
licence: {holder: ada, ends: 2031-03-09}
