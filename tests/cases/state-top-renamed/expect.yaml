about: state_top names the top file of states and of pillar, and a top file may include others.
