p2: {{ sls }}
