about: __env__ serves any environment that is not declared, and stands for its name in a path.
