"""What the installed ansible-core makes of a name, read from its files, since importing it is slow and has effects."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import yaml

_WELL_KNOWN = re.compile(
    r"(community|containers|kubernetes|amazon|google|azure|ansible\.(posix|utils|netcommon|windows))\b"
)


def is_module(name: str) -> bool:
    """Whether it reads as a module, and not as an option or a keyword."""
    return "." in name or name in _modules() or name in _moved("modules")


def is_in_collection(kind: str, name: str) -> bool:
    """Whether a well-known collection has its name, or Ansible would send it on to any. `kind` is such as `filter`."""
    if _WELL_KNOWN.match(name) and "." in name:
        return True
    return re.sub(r"^ansible\.(builtin|legacy)\.", "", name) in _moved(kind)


def _package() -> Path:
    found = find_spec("ansible")
    assert found and found.origin
    return Path(found.origin).parent


@cache
def _modules() -> frozenset[str]:
    return frozenset(file.stem for file in _package().glob("modules/[a-z]*.py"))


@cache
def _moved(kind: str) -> frozenset[str]:
    routes = (_package() / "config/ansible_builtin_runtime.yml").read_bytes()
    plugins = yaml.load(routes, getattr(yaml, "CSafeLoader", yaml.SafeLoader))["plugin_routing"].get(kind, {})
    return frozenset(
        name for name, route in plugins.items() if route.get("redirect") and not _is_own(route["redirect"])
    )


def _is_own(name: str) -> bool:
    return name.startswith("ansible.builtin.")
