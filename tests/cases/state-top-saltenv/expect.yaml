about: state_top_saltenv reads one top file only.
