outermost: {{ sls }}
