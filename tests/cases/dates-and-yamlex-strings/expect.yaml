about: Grains, yamlex and TOML hold dates, and what yamlex loads prints as YAML until it crosses to a minion.
