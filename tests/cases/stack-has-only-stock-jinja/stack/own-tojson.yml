value: {{ {'b': 1, 'a': 'é<'} | tojson }}
