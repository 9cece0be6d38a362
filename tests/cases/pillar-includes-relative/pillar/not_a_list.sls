include: lib.upper
own: {{ sls }}
