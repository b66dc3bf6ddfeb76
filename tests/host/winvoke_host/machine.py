"""What runs behind the listener: the seam between back ends, and the native one."""

import os
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from .process import Process

CMD_LINE_LIMIT = 8191


def dotnet_settings() -> dict[str, str]:
    """The only part of the listener's own environment that its shells get."""
    return {name: value for name, value in os.environ.items() if name.startswith("DOTNET_")}


@dataclass(frozen=True)
class LogonOptions:
    # They are added to those of a new logon.
    variables: dict[str, str] = field(default_factory=dict)
    # Relative to its home.
    directory: str = ""
    # Of its consoles, where there are any. The default is that of US Windows.
    code_page: int = 437


class Session(Protocol):
    """A shell's logon. Its environment is fixed when it is made."""

    def start(self, command_line: str) -> Process:
        """Run a line as `cmd.exe /c` would."""

    def close(self) -> None:
        """Kill whatever its commands left running."""


class Machine(Protocol):
    @property
    def temp(self) -> str:
        """An empty directory for tests to work in, as commands name it."""

    def log_on(self, options: LogonOptions) -> Session:
        """Open a shell."""

    def close(self) -> None:
        """Stop whatever still runs."""


class NativeMachine:
    """This computer's PowerShell 7, under the name `powershell`, in a throwaway profile.

    There is no cmd.exe: a line is one program and its arguments, quoted as on Windows.
    """

    def __init__(self, root: Path, pwsh: Path) -> None:
        self._home = root / "home"
        self.temp = str(root / "temp")
        self._bin = root / "bin"
        for directory in (self._home, Path(self.temp), self._bin):
            directory.mkdir()
        for name in ("powershell", "PowerShell", "powershell.exe", "pwsh", "pwsh.exe"):
            (self._bin / name).symlink_to(pwsh)

    def log_on(self, options: LogonOptions) -> Session:
        environment = self._environment() | options.variables
        return NativeSession(environment, self._home / options.directory)

    def close(self) -> None:
        """Nothing outlives its shell here."""

    def _environment(self) -> dict[str, str]:
        return {
            "PATH": f"{self._bin}:/usr/bin:/bin",
            "LANG": "en_US.UTF-8",
            **dict.fromkeys(["HOME", "USERPROFILE"], str(self._home)),
            **dict.fromkeys(["TMPDIR", "TEMP", "TMP"], self.temp),
            "POWERSHELL_TELEMETRY_OPTOUT": "1",
            "POWERSHELL_UPDATECHECK": "Off",
            # Killed processes would leave their diagnostic sockets in the temporary folder.
            "POWERSHELL_DIAGNOSTICS_OPTOUT": "1",
            "DOTNET_EnableDiagnostics": "0",
            **dotnet_settings(),
        }


@dataclass(frozen=True)
class NativeSession:
    environment: dict[str, str]
    directory: Path

    def start(self, command_line: str) -> Process:
        if len(command_line) > CMD_LINE_LIMIT:
            return self._refuse("The command line is too long.")
        name, *arguments = split_command_line(command_line) or [""]
        path = self.environment.get("PATH", "")
        program = shutil.which(name, path=path) or shutil.which(name.lower(), path=path)
        if program is None:
            return self._refuse(
                f"'{name}' is not recognized as an internal or external command,\r\n"
                "operable program or batch file."
            )
        return Process([program, *arguments], self.environment, self.directory)

    def close(self) -> None:
        """Closing each command has killed its process group."""

    def _refuse(self, message: str) -> Process:
        script = r'printf "%s\r\n" "$0" >&2; exit 1'
        return Process(["/bin/sh", "-c", script, message], {}, Path("/"))


def split_command_line(line: str) -> list[str]:
    """Remove cmd.exe's carets, then split by the C runtime's rules."""
    line = re.sub(r'("[^"]*"?)|\^(.?)', r"\1\2", line)
    words: list[str] = []
    in_word = quoted = False
    for token in re.findall(r'\\*"|\\+|[ \t]+|[^\\" \t]+', line):
        if token[0] in " \t" and not quoted:
            in_word = False
            continue
        if not in_word:
            words.append("")
            in_word = True
        if token.endswith('"'):
            backslashes, escaped = divmod(len(token) - 1, 2)
            words[-1] += "\\" * backslashes + '"' * escaped
            quoted ^= not escaped
        else:
            words[-1] += token
    return words
