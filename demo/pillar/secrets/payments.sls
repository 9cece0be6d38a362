payments:
  url: https://pay.example.com/v2
  api_token: fake-token-for-the-demo
