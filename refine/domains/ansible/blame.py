"""The modules that diagnostics are about, so that a model can be shown what they really accept."""

import re
from collections.abc import Iterable, Iterator

from refine.core.verdict import Diagnostic

_TASK = re.compile(r'task ".*" \((?:ansible\.(?:builtin|legacy)\.)?([\w.]+)\)', re.DOTALL)
# A module that does not exist stops the playbook before any task has run.
_UNRESOLVED = re.compile(r"couldn't resolve module/action '(?:ansible\.(?:builtin|legacy)\.)?([\w.]+)'")
_PLUGIN = re.compile(r"No (filter|test) named '([\w.]+)'")


def types_at_fault(diagnostics: Iterable[Diagnostic]) -> Iterator[str]:
    """Yield names in order, with repeats, such as `ansible.builtin.copy` for a module and `filter.combine`."""
    for diagnostic in diagnostics:
        message = f"{diagnostic.summary}\n{diagnostic.detail}"
        if plugin := _PLUGIN.search(message):
            yield f"{plugin[1]}.{plugin[2]}"
        elif module := _UNRESOLVED.search(message) or _TASK.fullmatch(diagnostic.context or ""):
            yield module[1] if "." in module[1] else f"ansible.builtin.{module[1]}"
