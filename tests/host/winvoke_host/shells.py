"""The host's open shells and their quotas."""

import threading
from dataclasses import dataclass, field

from . import faults
from .machine import LogonOptions, Machine, Session
from .process import Process
from .soap import new_id

MAX_SHELLS = 30
MAX_COMMANDS_PER_SHELL = 1500


@dataclass
class Shell:
    resource: str
    session: Session
    commands: dict[str, Process] = field(default_factory=dict)

    def close(self) -> None:
        for process in self.commands.values():
            process.close()
        self.session.close()


class Shells:
    def __init__(self, machine: Machine, quota: int) -> None:
        self._machine = machine
        self._quota = quota
        self._lock = threading.Lock()
        self._open: dict[str, Shell] = {}
        self._accepting = True

    def create(self, resource: str, logon: LogonOptions) -> str:
        shell_id = new_id()
        with self._lock:
            if not self._accepting:
                raise faults.aborted()
            if len(self._open) >= self._quota:
                raise faults.too_many_shells(self._quota)
            self._open[shell_id] = Shell(resource.lower(), self._machine.log_on(logon))
        return shell_id

    def expect_resource(self, shell_id: str, resource: str) -> None:
        """Each plug-in knows only its own shells."""
        with self._lock:
            shell = self._open.get(shell_id)
        if shell and shell.resource != resource.lower():
            raise faults.shell_not_found(shell_id)

    def start(self, shell_id: str, command_id: str, command_line: str) -> None:
        with self._lock:
            shell = self._get(shell_id)
            if len(shell.commands) >= MAX_COMMANDS_PER_SHELL:
                raise faults.too_many_operations()
            if command_id in shell.commands:
                raise faults.invalid_parameter("CommandId")
            try:
                process = shell.session.start(command_line)
            except OSError as error:
                raise faults.invalid_parameter(str(error)) from error
            shell.commands[command_id] = process

    def command(self, shell_id: str, command_id: str) -> Process:
        with self._lock:
            if process := self._get(shell_id).commands.get(command_id):
                return process
        raise faults.command_not_found()

    def delete(self, shell_id: str) -> None:
        with self._lock:
            self._get(shell_id).close()
            del self._open[shell_id]

    def close(self) -> None:
        """Delete every shell and accept no more."""
        with self._lock:
            self._accepting = False
            for shell in self._open.values():
                shell.close()
            self._open.clear()

    def running_pids(self) -> dict[str, list[int]]:
        """For each open shell, the process ids of its running commands."""
        with self._lock:
            return {
                shell_id: [process.pid for process in shell.commands.values() if process.running]
                for shell_id, shell in self._open.items()
            }

    def _get(self, shell_id: str) -> Shell:
        if shell := self._open.get(shell_id):
            return shell
        raise faults.shell_not_found(shell_id)
