p1: {{ sls }}
