#!nonesuch
sum: {{ 1 + 1 }}
