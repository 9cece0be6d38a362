about: A name in the state top file may be a glob.
