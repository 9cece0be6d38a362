about: How `order`, `names` and requisites decide each release's listing.
