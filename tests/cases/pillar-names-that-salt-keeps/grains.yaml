env: {os: Debian}
context: {os: Debian}
context_is_text: {os: Debian}
template: {os: Debian}
opts: {os: Debian}
number: {os: Debian}
errors: {os: Debian}
