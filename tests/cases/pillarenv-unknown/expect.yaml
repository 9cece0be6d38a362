about: A pillarenv that does not exist gives an empty pillar and no error.
