about: jinja_sls_env governs SLS files, and not templates.
