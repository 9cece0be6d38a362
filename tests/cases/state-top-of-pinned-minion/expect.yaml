about: A minion with a saltenv reads that environment's top file and section alone.
