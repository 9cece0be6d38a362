port: 010
tls: {on: true}
raw: "{{ no jinja }}"
