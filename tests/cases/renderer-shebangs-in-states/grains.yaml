json: {os: Debian}
jinja_json: {os: Debian}
yamlex: {os: Debian}
toml: {os: Debian}
