{% set extra = [] %}
{% do pillar.app.update({'extra': extra}) %}
{% do pillar.app.users.append(extra) %}
{% do pillar.app.setdefault('more', extra).append(2) %}
{% do pillar.app.more.append(extra) %}
{% set all, app, users = pillar.copy(), pillar.app.copy(), pillar.app.users.copy() %}
{% do all.update({'own': extra}) %}
{% do app.update({'own': extra}) %}
{% do users.append(extra) %}
{% do extra.append(1) %}
shown:
  test.nop:
    - value: {{ pillar.app | json }}
    - copies: {{ [all.own, app, users] | json }}
