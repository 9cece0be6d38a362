about: By default base's top file speaks for any environment, and the others only for themselves.
