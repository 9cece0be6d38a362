about: allow_undefined makes an undefined name empty, though some uses of it still fail.
