database:
  name: shop
  user: shop
  password: fake-production-password
