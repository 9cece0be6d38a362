near: {{ sls }}
