m000: {"os": "Debian", "os_family": "RedHat", "b": {"c": ["x"]}}
m001: {"os": "Debian", "os_family": "RedHat", "b": {"c": ["x"]}}
m002: {"os": "Debian", "os_family": "RedHat", "b": {"c": ["x"]}}
m003: {"os": "Debian", "os_family": "RedHat", "b": {"c": ["x"]}}
m004: {"os": "Debian", "os_family": "RedHat", "b": {"c": ["x"]}}
m005: {"os": "Debian", "os_family": "RedHat", "b": {"c": ["x"]}}
