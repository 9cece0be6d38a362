{% from 'app/../app/map.jinja' import port %}
port: {{ port }}
