tier: Gold
