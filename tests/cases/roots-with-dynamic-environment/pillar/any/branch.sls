branch: fallback
