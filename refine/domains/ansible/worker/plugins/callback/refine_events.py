"""Ansible's results, as a line of JSON for each failure and each change, and one for the totals."""

import json
from typing import Any

from ansible.plugins.callback import CallbackBase

_TEXT = 1500


def _passes_on(task: Any) -> bool:
    """Whether it is a `fail` in a rescue."""
    if task.resolved_action != "ansible.builtin.fail":
        return False
    while parent := task._parent:
        if any(each._uuid == task._uuid for each in getattr(parent, "rescue", None) or ()):
            return True
        task = parent
    return False


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "refine_events"

    def __init__(self) -> None:
        super().__init__()
        self._item_faults: dict[str, Any] = {}
        self._pattern = ""

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._pattern = ",".join(map(str, play.hosts)) if isinstance(play.hosts, list) else str(play.hosts)

    def v2_playbook_on_no_hosts_matched(self) -> None:
        self._say({"event": "unmatched", "message": self._pattern})

    def v2_runner_item_on_failed(self, result: Any) -> None:
        self._item_faults.setdefault(result.host.get_name(), result.exception)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        if ignore_errors:
            self._report("changed" if result.is_changed() else "ignored", result)
        else:
            self._report("passed on" if _passes_on(result.task) else "failed", result)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self._report("unreachable", result)

    def v2_runner_on_ok(self, result: Any) -> None:
        if result.is_changed():
            self._report("changed", result)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        self._say({"event": "totals", "hosts": {host: stats.summarize(host) for host in stats.processed}})

    def _report(self, event: str, result: Any) -> None:
        said, task = result.result, result.task
        items = said.get("results")
        failed = (
            [item for item in items if isinstance(item, dict) and item.get("failed")] if isinstance(items, list) else []
        )
        first = failed[0] if failed else said
        texts = [first.get(key) for key in ("msg", "reason", "censored", "assertion", "module_stderr")]
        if (printed := first.get("stderr") or first.get("stdout")) and str(printed).strip() not in str(texts[0])[
            -_TEXT:
        ]:
            texts.append(printed)
        if first.get("failed_when_result") is True and not texts[0]:
            texts[0] = "Its failed_when held."
        if task.resolved_action == "ansible.builtin.include_vars" and first.get("message"):
            texts[0] = first["message"]
        # A condition that can't be evaluated leaves its error in place of its result.
        for key in ("changed_when", "failed_when"):
            if isinstance(error := first.get(f"{key}_result"), str):
                texts = [f"Task failed: its {key}: {error}"]
        # A module's message often leaves out the error behind it, such as a program that is missing.
        fault = self._item_faults.pop(result.host.get_name(), result.exception)
        if chain := fault and fault.event.chain:
            while chain.event.chain:
                chain = chain.event.chain
            texts += [] if chain.event.msg.strip() in str(texts[0]) else [chain.event.msg]
        self._say(
            {
                "event": event,
                "host": result.host.get_name(),
                "task": str(task.name or ""),
                "module": task.resolved_action or task.action,
                "place": task.get_path(),
                "message": "\n".join(str(text).strip()[-_TEXT:] for text in texts if text),
            }
        )

    def _say(self, event: dict[str, Any]) -> None:
        print(f"\nrefine-event {json.dumps(event, default=str)}", flush=True)
