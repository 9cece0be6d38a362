about: jinja_env governs templates, and not SLS files.
