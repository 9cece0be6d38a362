minion_options:
  layered: {from: options, options: 1, list: [options]}
  listed: [options]
  mail.host: relay
  stored: sdb://nowhere/key
