m000: {"os": "Debian", "os_family": "RedHat", "b": {"c": ["x"]}}
m001: {"os": "Debian", "os_family": "RedHat", "b": {"c": ["x"]}}
