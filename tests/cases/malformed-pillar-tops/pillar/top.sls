{% if grains['id'] == 'top_is_a_list' %}
- base
{% elif grains['id'] == 'top_is_empty' %}
# Nothing.
{% elif grains['id'] == 'environment_is_null' %}
base:
{% elif grains['id'] == 'environment_is_a_list' %}
base:
  - one
{% elif grains['id'] == 'names_are_text' %}
base:
  '*': one
{% elif grains['id'] == 'names_are_null' %}
base:
  '*':
{% elif grains['id'] == 'names_are_a_mapping' %}
base:
  '*':
    one: two
{% elif grains['id'] == 'name_is_a_number' %}
base:
  '*':
    - 5
    - one
{% elif grains['id'] == 'name_is_null' %}
base:
  '*':
    -
    - one
{% elif grains['id'] == 'target_is_a_number' %}
base:
  5:
    - two
  '*':
    - one
{% elif grains['id'] == 'unknown_matcher' %}
base:
  '*':
    - match: nonesuch
    - one
{% elif grains['id'] == 'matcher_comes_last' %}
base:
  'os:Debian':
    - one
    - match: grain
{% elif grains['id'] == 'unknown_environment' %}
nowhere:
  '*':
    - two
base:
  '*':
    - one
{% elif grains['id'] == 'broken_compound' %}
base:
  'G@os:Debian and':
    - two
  '*':
    - one
{% elif grains['id'] == 'name_with_environment' %}
base:
  '*':
    - base: one
{% elif grains['id'] == 'ignore_missing' %}
base:
  '*':
    - ignore_missing: true
    - absent
    - one
{% endif %}
