about: jinja_sls_env may turn on line statements and line comments.
