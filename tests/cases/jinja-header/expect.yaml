about: A first line that starts with `#jinja2:` sets that file's Jinja options.
