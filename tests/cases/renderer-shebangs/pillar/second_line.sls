# A shebang counts on the first line only.
#!yaml
sum: {{ 1 + 1 }}
