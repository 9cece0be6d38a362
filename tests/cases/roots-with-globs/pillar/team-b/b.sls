b: team
