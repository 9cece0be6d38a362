about: With merge_all every top file speaks for every environment.
