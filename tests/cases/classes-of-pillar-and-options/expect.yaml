about: Pillar and options are not always plain lists and mappings to a template.
