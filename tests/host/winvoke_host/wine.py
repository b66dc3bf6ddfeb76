"""The Windows build of PowerShell under Wine, in a throwaway copy of what setup-wine built."""

import os
import signal
import socket
import struct
import subprocess
from collections.abc import Iterable, Iterator
from enum import IntEnum
from io import BufferedReader, FileIO
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import IO

from .machine import CMD_LINE_LIMIT, LogonOptions, dotnet_settings
from .process import Process
from .soap import new_id

DEADLINE = 60
LAUNCHER = r"C:\windows\system32\winrs.exe"
WINE_ENVIRONMENT = {
    "PATH": "/usr/sbin:/usr/bin",
    "HOME": "/root",
    "LC_ALL": "C.UTF-8",
    "XDG_RUNTIME_DIR": "/tmp",
    "WINEDEBUG": "-all",
    "WINELOADER": "/usr/lib/wine/wine64",
}


class Record(IntEnum):
    """What the launcher writes; see tests/host/wine/winrs.c."""

    ENVIRONMENT = 0
    STDOUT = 1
    STDERR = 2
    EXIT_CODE = 3
    USER_PATH = 4


def read_records(pipe: IO[bytes]) -> Iterator[tuple[Record, bytes]]:
    reader = BufferedReader(FileIO(pipe.fileno(), closefd=False))
    while len(header := reader.read(8)) == 8:
        kind, size = struct.unpack("<II", header)
        yield Record(kind), reader.read(size)


def by_name(variables: Iterable[tuple[str, str]]) -> dict[str, tuple[str, str]]:
    """Windows ignores the case of a variable's name, but keeps it."""
    return {name.upper(): (name, value) for name, value in variables}


class WineMachine:
    """Must be made before any thread starts: it moves this process into private namespaces."""

    def __init__(self, root: Path, system: Path, name: str) -> None:
        os.unshare(os.CLONE_NEWNS | os.CLONE_NEWUTS)
        socket.sethostname(name)
        self._mounts = root / "wine"
        self._root = mount_copy(system, self._mounts)
        (self._root / "etc/hosts").write_text(f"127.0.0.1 localhost {name}\n")
        (self._root / "etc/resolv.conf").write_text("")
        # SIGINT makes the server kill every Windows process, also if the listener is killed.
        server = self._in_root("/usr/lib/wine/wineserver64", "--foreground", "--persistent")
        self._server = subprocess.Popen(
            ["setpriv", "--pdeathsig", "INT", *server],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            env=WINE_ENVIRONMENT,
            start_new_session=True,
        )
        self._boot()
        first = self.log_on(LogonOptions())
        self.temp = first.environment["TEMP"][1]
        first.close()

    def log_on(self, options: LogonOptions) -> "WineSession":
        return WineSession(self._in_root(WINE_ENVIRONMENT["WINELOADER"], LAUNCHER), options)

    def close(self) -> None:
        self._server.send_signal(signal.SIGINT)
        self._server.wait(DEADLINE)
        subprocess.run(["umount", "--lazy", self._mounts], check=True)

    def _boot(self) -> None:
        """Start Wine's services with no pipe of ours that they could hold open."""
        # A client that finds no socket would start a second server.
        wait = 'until [ -S "$(echo /tmp/wine-*/server-*/socket)" ]; do sleep 0.01; done; exec "$@"'
        boot = [WINE_ENVIRONMENT["WINELOADER"], "cmd.exe", "/c", "exit"]
        subprocess.run(
            self._in_root("/bin/sh", "-c", wait, "sh", *boot),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=WINE_ENVIRONMENT,
            timeout=DEADLINE,
            check=True,
        )

    def _in_root(self, *command: str) -> list[str]:
        return ["chroot", str(self._root), *command]


def mount_copy(system: Path, place: Path) -> Path:
    """Overlay `system` with memory, so that a copy costs nothing and vanishes with this process."""

    def mount(*arguments: str | Path) -> None:
        subprocess.run(["mount", *arguments], cwd=system, check=True)

    place.mkdir()
    mount("--make-rprivate", "/")
    mount("-t", "tmpfs", "tmpfs", place)
    changes, work, root = place / "changes", place / "work", place / "root"
    for directory in (changes, work, root):
        directory.mkdir()
    options = f"lowerdir=.,upperdir={changes},workdir={work},redirect_dir=on"
    mount("-t", "overlay", "-o", options, "overlay", root)
    mount("-t", "proc", "proc", root / "proc")
    mount("-t", "tmpfs", "tmpfs", root / "tmp")
    for device in ("null", "zero", "random", "urandom"):
        mount("--bind", f"/dev/{device}", root / "dev" / device)
    # It names the server's folder in the /tmp that is now hidden.
    (root / "root/.wine/wineserver").unlink(missing_ok=True)
    return root


class WineSession:
    """A job object, and the environment that the registry held when it was made."""

    def __init__(self, launcher: list[str], options: LogonOptions) -> None:
        job = new_id()
        self._run = [*launcher, "run", job]
        self._keeper = subprocess.Popen(
            [*launcher, "shell", job],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=WINE_ENVIRONMENT,
            start_new_session=True,
        )
        assert self._keeper.stdout
        records = dict(islice(read_records(self._keeper.stdout), 2))
        assert Record.STDERR not in records, records
        block, user_path = (data.decode("utf-16-le", "surrogatepass") for data in records.values())
        self.environment = by_name(entry.partition("=")[::2] for entry in block.split("\0")[:-1])
        if user_path:
            name, path = self.environment["PATH"]
            self.environment["PATH"] = name, f"{path};{user_path}"
        self.environment |= by_name((dotnet_settings() | options.variables).items())
        self._directory = PureWindowsPath(self.environment["USERPROFILE"][1], options.directory)
        self._code_page = options.code_page

    def start(self, command_line: str) -> Process:
        if len(command_line) > CMD_LINE_LIMIT:
            command_line = "echo The command line is too long.>&2& exit 1"
        entries = ["=".join(pair) for _, pair in sorted(self.environment.items())]
        if self._code_page != LogonOptions.code_page:
            command_line = f"chcp.com {self._code_page} >nul & {command_line}"
        line = rf"C:\windows\system32\cmd.exe /C {command_line}"
        text = "\0".join([str(self._directory), line, *entries, "\0"])
        request = text.encode("utf-16-le", "surrogatepass")
        process = WineProcess(self._run, WINE_ENVIRONMENT, Path("/"))
        process.write(struct.pack("<I", len(request)) + request, end=False, timeout=DEADLINE)
        return process

    def close(self) -> None:
        self._keeper.communicate(timeout=DEADLINE)


class WineProcess(Process):
    """The launcher, whose stdout carries the command's two streams and its exit code."""

    _stderr = subprocess.DEVNULL

    def _chunks(self, _name: str, pipe: IO[bytes]) -> Iterator[tuple[str, bytes]]:
        for kind, data in read_records(pipe):
            if kind is Record.EXIT_CODE:
                self._exit_code = int.from_bytes(data, "little")
            else:
                yield kind.name.lower(), data
