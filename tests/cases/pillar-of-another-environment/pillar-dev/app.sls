app: {port: {{ 8080 + grains.tier }}, env: {{ opts.pillarenv }}}
