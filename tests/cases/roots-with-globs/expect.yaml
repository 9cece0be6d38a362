about: A glob in a root stands for each folder that it matches, at its place in the list.
