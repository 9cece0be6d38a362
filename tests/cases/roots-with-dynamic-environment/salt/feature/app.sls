app-{{ pillar['branch'] }}: test.nop
