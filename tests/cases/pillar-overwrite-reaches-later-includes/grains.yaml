relative: {os: Debian}
absolute: {os: Debian}
within_itself: {os: Debian}
