job:
