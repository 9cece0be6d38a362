about: env_order decides which pillar environment wins.
