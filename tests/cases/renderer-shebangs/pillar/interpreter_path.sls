#!/usr/bin/env salt
sum: {{ 1 + 1 }}
