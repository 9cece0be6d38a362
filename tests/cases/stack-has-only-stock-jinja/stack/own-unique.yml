value: {{ [['b', 'B', 'a'] | unique | list, ['b', 'B'] | unique(true) | list, [{'n': 1, 'x': 1}, {'n': 1, 'x': 2}] | unique(attribute='n') | list] }}
