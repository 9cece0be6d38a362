leaf: {{ sls }}
