value: {{ [1] | unique | length }}
