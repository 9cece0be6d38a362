plain: {os: Debian}
tagged: {os: Debian}
including: {os: Debian}
