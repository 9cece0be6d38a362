site: north
shared: external
