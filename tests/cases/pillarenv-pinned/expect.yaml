about: pillarenv reads that environment's top file and section alone.
