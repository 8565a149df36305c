"""A play that asks for `ssh` by name means the usual way to its hosts, so this stands in for Ansible's own plugin."""

from worker.plugins.connection import refine_host

DOCUMENTATION = refine_host.DOCUMENTATION


class Connection(refine_host.Connection):
    pass
