#!toml
title = "site"
ports = [80, 443]
[owner]
name = "ops"
ratio = 0.5
[[mounts]]
path = "/srv"
