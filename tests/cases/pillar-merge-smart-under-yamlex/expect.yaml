about: smart aggregates when the default renderer ends in yamlex.
