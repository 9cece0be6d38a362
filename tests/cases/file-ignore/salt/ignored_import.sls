{% from 'app/map.bak' import port %}
port-{{ port }}: test.nop
