{% for name, user in salt['pillar.get']('users', {}).items() %}
user-{{ name }}:
  user.present:
    - name: {{ name }}
    - uid: {{ user.uid }}
    - fullname: {{ user.fullname }}
    - groups: {{ user.groups | json }}
    - shell: /bin/bash
{% endfor %}
