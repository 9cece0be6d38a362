extra: base
