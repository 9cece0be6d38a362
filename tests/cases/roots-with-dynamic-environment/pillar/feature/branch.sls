branch: feature
