about: With same each environment follows its own top file, or else the one of default_top.
