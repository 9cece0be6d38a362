upper: {{ sls }}
