templates: {os: Debian}
in_an_sls: {os: Debian}
after_a_shebang: {os: Debian}
