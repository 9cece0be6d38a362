relative: {os: Debian}
absolute: {os: Debian}
