allowed: {os: Debian}
refused: {os: Debian}
refused_in_a_pipeline: {os: Debian}
