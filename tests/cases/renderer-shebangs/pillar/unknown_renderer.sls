#!jsno
sum: {{ 1 + 1 }}
