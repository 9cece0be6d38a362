package-deep-init:
  test.nop:
    - value: {{ {'sls': sls, 'slspath': slspath, 'sls_path': sls_path, 'slsdotpath': slsdotpath, 'slscolonpath': slscolonpath, 'tpldir': tpldir, 'tpldot': tpldot, 'tplfile': tplfile, 'saltenv': saltenv} | json }}
