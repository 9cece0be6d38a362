app-cache-redis: test.nop
