#!jinja|toml
os = "{{ grains['os'] }}"
