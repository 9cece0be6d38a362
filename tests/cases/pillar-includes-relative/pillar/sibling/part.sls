sibling: {{ sls }}
