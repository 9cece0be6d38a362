about: Targets on which Salt raises an exception, beside some that it merely does not match. Each minion gets one.
