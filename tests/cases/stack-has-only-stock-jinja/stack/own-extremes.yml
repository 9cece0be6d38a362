value: {{ [['a', 'B'] | max, ['a', 'B'] | max(case_sensitive=true), [{'n': 2}, {'n': 1}] | min(attribute='n'), [] | min | default('none')] }}
