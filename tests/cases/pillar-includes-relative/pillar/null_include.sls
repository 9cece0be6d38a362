include:
own: {{ sls }}
