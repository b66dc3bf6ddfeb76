"""Prints the licences of the crates in the binary."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

LICENCE_FILE = re.compile(r"licen[cs]e|copying|copyright|notice|unlicense", re.IGNORECASE)


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], encoding="utf-8")


def licence_texts(folder: Path) -> list[str]:
    found = [path for path in folder.iterdir() if LICENCE_FILE.match(path.name)]
    files = sorted(file for path in found for file in [path, *path.rglob("*")] if file.is_file())
    return [file.read_text(encoding="utf-8", errors="replace").strip() for file in files]


def main() -> None:
    only_linked = ["--package=winvoke-cli", "--edges=normal,no-proc-macro", "--prefix=none"]
    tree = cargo("tree", *only_linked)
    linked = {" ".join(line.split()[:2]) for line in tree.splitlines()}
    lines = ["winvoke contains these crates. The licence texts that come with them follow.", ""]
    crates_by_text = defaultdict(list)
    for package in json.loads(cargo("metadata", "--format-version=1", "--all-features"))[
        "packages"
    ]:
        crate = f"{package['name']} v{package['version']}"
        if package["source"] and crate in linked:
            lines.append(f"{crate}: {package['license']}  {package['repository'] or ''}".strip())
            for text in licence_texts(Path(package["manifest_path"]).parent):
                crates_by_text[text].append(crate)
    for text, crates in crates_by_text.items():
        lines += ["", "=" * 80, ", ".join(crates), "=" * 80, text]
    sys.stdout.buffer.write("\n".join([*lines, ""]).encode())


main()
