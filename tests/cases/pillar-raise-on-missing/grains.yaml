present: {os: Debian}
absent: {os: Debian}
absent_nested: {os: Debian}
with_default: {os: Debian}
none_default: {os: Debian}
dict_method: {os: Debian}
config_get: {os: Debian}
