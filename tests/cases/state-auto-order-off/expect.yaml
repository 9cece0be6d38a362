about: Without state_auto_order, states that have no order run by module, name and function.
