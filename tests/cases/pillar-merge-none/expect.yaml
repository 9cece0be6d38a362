about: none still merges the files of one environment.
