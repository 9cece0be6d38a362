#!toml
lease = 2030-01-02T03:04:05
