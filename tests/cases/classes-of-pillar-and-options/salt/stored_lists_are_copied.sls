{% set extra = [] %}
{% do pillar.app.update({'extra': extra}) %}
{% do pillar.app.users.append(extra) %}
{% do pillar.app.setdefault('more', extra).append(2) %}
{% do extra.append(1) %}
shown:
  test.nop:
    - value: {{ pillar.app | json }}
