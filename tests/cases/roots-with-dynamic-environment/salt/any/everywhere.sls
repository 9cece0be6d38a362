everywhere-{{ saltenv }}: test.nop
