## Not in the output.
% for n in [1, 2]:
job-{{ n }}: ## nor is this
  test.nop:
  % if n == 2
    - last: true
  % else
    - last: false
  % endif
% endfor
