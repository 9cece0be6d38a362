about: Each line under salt/calls is a template that calls built-in salt[...] functions, rendered as a file of its own.
