extra: qa
