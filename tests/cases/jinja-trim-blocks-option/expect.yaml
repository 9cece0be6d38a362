about: The older jinja_trim_blocks governs both SLS files and templates.
