#!toml
title = = 1
