listing: {os: Debian}
by_glob: {os: Debian}
ignored_by_glob: {os: Debian}
ignored_by_regex: {os: Debian}
ignored_import: {os: Debian}
ignored_source: {os: Debian}
