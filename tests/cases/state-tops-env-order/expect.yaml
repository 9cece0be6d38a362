about: env_order picks and orders the top files that are read.
