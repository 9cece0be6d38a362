about: States may be written in JSON, yamlex or TOML.
