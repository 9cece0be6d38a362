star: {os: Debian}
question: {os: Debian}
class: {os: Debian}
prefix: {os: Debian}
twice: {os: Debian}
nothing: {os: Debian}
slash: {os: Debian}
init: {os: Debian}
