shown:
  test.nop:
    - value: {{ salt.cp.get_file_str('salt:///app/first') | json }}
