web1: {os: Debian}
db1: {os: Debian}
