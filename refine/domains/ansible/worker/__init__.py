"""What runs inside the sandbox. It uses only the standard library and Ansible, since a host's own Python runs part.

keeper (process 1: the namespaces, the bridge, the limits)
  ├─ host zygote, one for each root ── a host: its own mounts, processes and network, over an overlay
  └─ controller zygote ─────────────── ansible-playbook, with no capability
"""
