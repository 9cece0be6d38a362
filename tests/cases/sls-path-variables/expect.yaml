about: slspath, tpldir and their kin, for each way to lay out and name a file.
