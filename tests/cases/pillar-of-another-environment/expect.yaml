about: Functions that name a pillar environment or an override have pillar compiled afresh, also from a pillar file.
