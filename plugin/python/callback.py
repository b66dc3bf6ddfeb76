"""Reports a run's events to the winvoke that started it, for `--json` and `--junit`."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ansible.plugins.callback import CallbackBase

if TYPE_CHECKING:
    from ansible.executor.stats import AggregateStats
    from ansible.executor.task_result import CallbackTaskResult
    from ansible.playbook import Playbook
    from ansible.playbook.included_file import IncludedFile
    from ansible.playbook.play import Play
    from ansible.playbook.task import Task

# It names a pipe, and says whether this plugin is all that prints.
SETTINGS = json.loads(os.environ.pop("WINVOKE_EVENTS", "{}"))
# A task may start another Ansible, which must not inherit this plugin.
for variable, value in SETTINGS.get("restore", {}).items():
    os.environ.pop(variable, None)
    os.environ.update({} if value is None else {variable: value})


def part(result: CallbackTaskResult, name: str) -> Any:  # noqa: ANN401
    """They have public names since 2.19."""
    return getattr(result, name) if hasattr(result, name) else getattr(result, f"_{name}")


def public(value: object) -> object:
    if isinstance(value, Mapping):
        return {str(key): public(it) for key, it in value.items() if not hidden(key)}
    return [public(it) for it in value] if isinstance(value, (list, tuple)) else value


def hidden(key: object) -> bool:
    return str(key).startswith("_ansible_") or key == "invocation"


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_NAME = "winvoke_events"
    CALLBACK_TYPE = "stdout" if SETTINGS.get("prints") else "aggregate"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        self.disabled = not SETTINGS
        self._task_numbers: dict[str, int] = {}
        self._count = 0
        self._starts: dict[tuple[str, str], float] = {}
        if SETTINGS:
            os.set_inheritable(SETTINGS["pipe"], False)
            self._pipe = os.fdopen(SETTINGS["pipe"], "w", encoding="ascii", closefd=False)

    def _send(self, event: str, **fields: object) -> None:
        print(json.dumps({"event": event, **fields}, default=str), file=self._pipe, flush=True)

    def _start(self, task: Task, is_handler: bool) -> None:
        self._count += 1
        self._task_numbers[task._uuid] = self._count
        file, _, line = (task.get_path() or "").rpartition(":")
        place = {"file": file, "line": int(line) if line.isdigit() else 1}
        self._send("task", task=self._count, name=task.get_name(), handler=is_handler, **place)

    def _report(self, event: str, result: CallbackTaskResult, status: str, ignored: bool) -> None:
        task, host, values = (part(result, name) for name in ("task", "host", "result"))
        if status == "ok" and values.get("changed"):
            status = "changed"
        now = time.monotonic()
        is_labelled = event == "item" and "censored" not in values
        self._send(
            event,
            task=self._task_numbers.get(task._uuid, 0),
            host=host.get_name(),
            action=task.action,
            delegated_to=task.delegate_to,
            status=status,
            ignored=bool(ignored),
            label=public(self._get_item_label(values)) if is_labelled else None,
            seconds=now - self._starts.get((host.get_name(), task._uuid), now),
            result=public(values),
        )

    def v2_playbook_on_start(self, playbook: Playbook) -> None:
        self._send("playbook", path=os.path.abspath(playbook._file_name))  # noqa: PTH100

    def v2_playbook_on_play_start(self, play: Play) -> None:
        self._send("play", name=play.get_name())

    def v2_playbook_on_no_hosts_matched(self) -> None:
        self._send("no_hosts_matched")

    def v2_playbook_on_no_hosts_remaining(self) -> None:
        self._send("no_hosts_left")

    def v2_playbook_on_task_start(self, task: Task, is_conditional: bool) -> None:
        self._start(task, is_handler=False)

    def v2_playbook_on_handler_task_start(self, task: Task) -> None:
        self._start(task, is_handler=True)

    def v2_playbook_on_include(self, included_file: IncludedFile) -> None:
        hosts = [host.get_name() for host in included_file._hosts]
        self._send("included", name=included_file._filename, hosts=hosts)

    def v2_runner_on_start(self, host: object, task: Task) -> None:
        self._starts[str(host), task._uuid] = time.monotonic()

    def v2_runner_on_ok(self, result: CallbackTaskResult) -> None:
        self._report("result", result, "ok", ignored=False)

    def v2_runner_on_failed(self, result: CallbackTaskResult, ignore_errors: bool = False) -> None:
        self._report("result", result, "failed", ignore_errors)

    def v2_runner_on_skipped(self, result: CallbackTaskResult) -> None:
        self._report("result", result, "skipped", ignored=False)

    def v2_runner_on_unreachable(self, result: CallbackTaskResult) -> None:
        self._report("result", result, "unreachable", part(result, "task").ignore_unreachable)

    def v2_runner_item_on_ok(self, result: CallbackTaskResult) -> None:
        self._report("item", result, "ok", ignored=False)

    def v2_runner_item_on_failed(self, result: CallbackTaskResult) -> None:
        self._report("item", result, "failed", ignored=False)

    def v2_runner_item_on_skipped(self, result: CallbackTaskResult) -> None:
        self._report("item", result, "skipped", ignored=False)

    def v2_runner_retry(self, result: CallbackTaskResult) -> None:
        values = part(result, "result")
        left = values.get("retries", 0) - values.get("attempts", 0)
        self._send("retry", host=part(result, "host").get_name(), left=left)

    def v2_playbook_on_stats(self, stats: AggregateStats) -> None:
        self._send("recap", hosts={host: stats.summarize(host) for host in sorted(stats.processed)})
