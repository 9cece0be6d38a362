#!toml
[job]
"test.nop" = [{name = "renamed"}]
