config_dir: .
grains: grains.yaml
