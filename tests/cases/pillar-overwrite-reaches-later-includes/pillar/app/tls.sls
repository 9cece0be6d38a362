port: 443
cert: site.pem
