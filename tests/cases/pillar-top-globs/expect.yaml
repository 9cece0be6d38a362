about: A name in the pillar top file may be a glob.
