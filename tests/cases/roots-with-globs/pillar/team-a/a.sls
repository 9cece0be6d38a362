a: team
