about: With pillar_includes_override_sls the included file beats its includer.
