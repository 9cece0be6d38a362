plain: {os: Debian}
by_slash: {os: Debian}
by_init: {os: Debian}
