minion_options: {pillarenv: base}
