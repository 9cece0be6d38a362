about: Without pillarenv_from_saltenv, a saltenv does not narrow pillar.
