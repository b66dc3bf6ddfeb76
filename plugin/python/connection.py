# Written by `winvoke plugin install`. `winvoke plugin remove` takes it away.
"""Has winvoke carry out the calls of the connection plugin that this file is named after.

Ansible's own plugin still declares the options, and does whatever winvoke declines.
"""

from __future__ import annotations

import contextlib
import fcntl
import importlib.util
import json
import multiprocessing
import os
import shutil
import socket
import subprocess
from pathlib import Path
from types import ModuleType
from typing import Any

import ansible
import ansible.plugins.connection
from ansible import constants
from ansible.errors import AnsibleConnectionFailure, AnsibleError, AnsibleFileNotFound
from ansible.module_utils.common.yaml import yaml_load
from ansible.utils.collection_loader import AnsibleCollectionConfig
from ansible.utils.display import Display

# ansible-doc reads this text. A run gets the options that are set further down.
DOCUMENTATION = """
name: winvoke
short_description: Runs Windows tasks in winvoke's warm workers
description: Has the options of the plugin of the same name in C(ansible.builtin).
author: The winvoke project
"""

PROTOCOL_VERSION = 1
INSTALLED_PROGRAM = "PROGRAM PATH"
KIND = Path(__file__).stem
OWN_VARIABLES = (
    "ansible_pwsh_interpreter",
    "winvoke_compiled_code",
    "winvoke_isolation",
    "winvoke_silence_timeout",
)
LOST = (
    "winvoke ended during the task, so its outcome is unknown. "
    "Check the host before running it again."
)

display = Display()
# Python warns about a child that is forgotten while it runs.
servers: list[subprocess.Popen[bytes]] = []


def load_builtin() -> ModuleType:
    """An import would give this file, which has taken the name."""
    path = Path(ansible.plugins.connection.__file__).with_name(f"{KIND}.py")
    spec = importlib.util.spec_from_file_location(f"ansible.plugins.connection.own_{KIND}", path)
    if not spec or not spec.loader:
        raise AnsibleError(f"cannot load {path}")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def with_own_options(documentation: str) -> str:
    sections = yaml_load(documentation)
    for name in (*OWN_VARIABLES, "inventory_hostname"):
        sections["options"][f"winvoke_{name}"] = {"description": name, "vars": [{"name": name}]}
    return json.dumps(sections)


builtin = load_builtin()
globals().update(DOCUMENTATION=with_own_options(builtin.DOCUMENTATION))


def __getattr__(name: str) -> object:
    """Other plugins import names from the module that this one hides."""
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(builtin, name)


def find_program() -> str | None:
    named = os.environ.get("WINVOKE_PROGRAM", INSTALLED_PROGRAM)
    return shutil.which(named) or shutil.which("winvoke")


def start_server(program: str, folder: Path, address: str) -> None:
    parent = multiprocessing.parent_process()
    ansible_process = parent.pid if parent else os.getpid()
    (folder / "winvoke.socket").unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener, (folder / "winvoke.log").open("w") as log:
        listener.bind(address)
        (folder / "winvoke.socket").chmod(0o600)
        listener.listen(socket.SOMAXCONN)
        # In a session of its own, it outlives Ctrl-C for long enough to close its shells.
        server = subprocess.Popen(
            ["winvoke", "plugin", "serve", str(ansible_process)],
            executable=program,
            stdin=listener.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=log,
            start_new_session=True,
        )
    servers.append(server)


def connect(program: str | None, folder: Path) -> socket.socket | None:
    """Connects to the run's winvoke, and starts one if there is none and `program` is given."""
    channel = socket.socket(socket.AF_UNIX)
    handle = os.open(folder, os.O_RDONLY)
    try:
        # The folder's own path may be too long for a socket.
        short = Path(f"/proc/self/fd/{handle}")
        address = str((short if short.exists() else folder) / "winvoke.socket")
        with (folder / "winvoke.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            with contextlib.suppress(FileNotFoundError, ConnectionRefusedError):
                channel.connect(address)
                return channel
            channel.close()
            if not program:
                return None
            start_server(program, folder, address)
            channel = socket.socket(socket.AF_UNIX)
            channel.connect(address)
            return channel
    finally:
        os.close(handle)


def exchange(request: dict[str, Any], data: bytes) -> dict[str, Any] | None:
    """Sends a request, and never a second time. None if there is no winvoke to ask."""
    # Ansible makes this folder for one run, readable only by its user, and removes it afterwards.
    folder = Path(constants.DEFAULT_LOCAL_TMP)
    starts = request["call"]["method"] != "reset"
    try:
        channel = connect(find_program() if starts else None, folder)
    except OSError as error:
        display.warning(f"Cannot start winvoke, so Ansible's own connection is used: {error}")
        return None
    if not channel:
        if starts:
            display.warning(f"winvoke is not installed: install it again, or delete {__file__}")
        return None
    with channel, channel.makefile("rb") as answers, contextlib.suppress(ConnectionError):
        channel.sendall(json.dumps(request, default=str).encode() + b"\n" + data)
        if (line := answers.readline()).endswith(b"\n"):
            return dict(json.loads(line))
    raise AnsibleConnectionFailure(f"{LOST} {(folder / 'winvoke.log').read_text()}".strip())


class Connection(builtin.Connection):  # type: ignore[misc, name-defined]
    _task_keys: dict[str, Any] | None = None

    def set_options(self, task_keys: dict[str, Any] | None = None, **others: object) -> None:
        super().set_options(task_keys=task_keys, **others)
        self._task_keys = task_keys

    def exec_command(
        self, cmd: str, in_data: bytes | None = None, sudoable: bool = True
    ) -> tuple[int, bytes, bytes]:
        data = in_data.encode() if isinstance(in_data, str) else in_data or b""
        answer = self._ask(data, method="exec_command", command=cmd, input_size=len(data))
        if answer:
            return answer["rc"], answer["stdout"].encode(), answer["stderr"].encode()
        code, stdout, stderr = super().exec_command(cmd, in_data=in_data, sudoable=sudoable)
        return code, stdout, stderr

    def put_file(self, in_path: str, out_path: str) -> object:
        local = Path(os.fsdecode(in_path)).absolute()
        if not local.exists():
            raise AnsibleFileNotFound(f'file or module does not exist: "{local}"')
        done = self._ask(b"", method="put_file", local=local, remote=unquoted(out_path))
        return None if done else super().put_file(in_path, out_path)

    def fetch_file(self, in_path: str, out_path: str) -> object:
        local = Path(os.fsdecode(out_path).replace("\\", "/")).absolute()
        done = self._ask(b"", method="fetch_file", remote=unquoted(in_path), local=local)
        return None if done else super().fetch_file(in_path, out_path)

    def reset(self) -> None:
        self._ask(b"", method="reset")
        super().reset()

    def _ask(self, data: bytes, **call: object) -> dict[str, Any] | None:
        """None leaves the call to Ansible's own plugin."""
        if not getattr(self._shell, "_IS_WINDOWS", False):
            return None
        keys = self._task_keys or {}
        variables = self._variables() if call["method"] != "reset" else {}
        host = keys.get("delegate_to") or self.get_option("winvoke_inventory_hostname")
        request = {
            "version": PROTOCOL_VERSION,
            "host": str(host or self._play_context.remote_addr),
            "variables": variables,
            "no_log": bool(keys.get("no_log") or self._play_context.no_log),
            "collections": keys.get("collections") or [],
            "installation": {
                "package": Path(ansible.__file__).parent,
                "collections": list(AnsibleCollectionConfig.collection_paths),
            },
            "call": call,
        }
        answer = exchange(request, data)
        if not answer:
            return None
        for text in answer["warnings"]:
            display.warning(text)
        for text in answer["details"]:
            display.v(text)
        if answer["outcome"] == "unreachable":
            raise AnsibleConnectionFailure(answer["message"])
        if answer["outcome"] == "failed":
            raise AnsibleError(answer["message"])
        return answer if answer["outcome"] == "done" else None

    def _variables(self) -> dict[str, object]:
        """Each option that somebody has set, under the names of its variables."""
        found: dict[str, object] = {"ansible_host": self._play_context.remote_addr}
        with contextlib.suppress(KeyError, AnsibleError):
            found.update(self.get_option("_extras"))
        options = constants.config.get_configuration_definitions("connection", self._load_name)
        for option, definition in options.items():
            value = self.get_option(option)
            if value is not None and value != definition.get("default"):
                names = [entry["name"] for entry in definition.get("vars", ())]
                found.update(dict.fromkeys(names, value))
        return found | {"ansible_connection": KIND}


def unquoted(path: str) -> str:
    """Before 2.19, Ansible may put quotes around a path on the host."""
    text = os.fsdecode(path)
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
