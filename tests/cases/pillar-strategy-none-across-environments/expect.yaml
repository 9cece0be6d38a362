about: With the strategy none, only base's top file is read.
