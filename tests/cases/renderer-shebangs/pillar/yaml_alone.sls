#!yaml
text: '{{ kept }}'
