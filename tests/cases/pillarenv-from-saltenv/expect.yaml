about: pillarenv_from_saltenv makes the minion's saltenv its pillarenv.
