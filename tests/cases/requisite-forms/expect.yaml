about: Each kind of requisite and the order that it gives, one minion each.
