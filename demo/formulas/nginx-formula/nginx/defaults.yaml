package: nginx
service: nginx
config: /etc/nginx/nginx.conf
sites_dir: /etc/nginx/conf.d
user: nobody
workers: 1
connections: 1024
keepalive: 75
