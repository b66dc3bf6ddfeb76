"""A throwaway MIT Kerberos KDC on loopback."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

SECOND_USER = "second"
PROGRAMS = Path(sys.prefix, "sbin")
DEADLINE = 60

CONFIGURATION = """\
[libdefaults]
default_realm = {realm}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
rdns = false
udp_preference_limit = 1
qualify_shortname = ""
{more}
[kdcdefaults]
kdc_listen = 127.0.0.1:{port}
kdc_tcp_listen = 127.0.0.1:{port}
[realms]
{realm} = {{
  kdc = 127.0.0.1:{port}
  database_name = {folder}/principals
  key_stash_file = {folder}/stash
}}
[logging]
kdc = FILE:{folder}/kdc.log
"""


@dataclass(frozen=True)
class Realm:
    name: str
    services: list[str]
    defaults: list[str]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return int(holder.getsockname()[1])


def administer(program: str, *arguments: str, lines: str = "") -> None:
    command = [str(PROGRAMS / program), *arguments]
    subprocess.run(command, input=lines.encode(), capture_output=True, check=True, timeout=DEADLINE)


def wait_until_listening(process: subprocess.Popen[bytes], port: int) -> None:
    end = time.monotonic() + DEADLINE
    while process.poll() is None and time.monotonic() < end:
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port), DEADLINE):
            return
        time.sleep(0.02)
    raise RuntimeError("the KDC did not start")


@contextmanager
def running(folder: Path, realm: Realm, user: str, password: str) -> Iterator[None]:
    """Write krb5.conf for clients, and make this process the service. One password serves all."""
    port = free_port()
    configuration, keytab = folder / "krb5.conf", folder / "service.keytab"
    more = "\n".join(realm.defaults)
    text = CONFIGURATION.format(realm=realm.name, port=port, folder=folder, more=more)
    configuration.write_text(text)
    os.environ.update(
        KRB5_CONFIG=str(configuration),
        KRB5_KDC_PROFILE=str(folder / "no-kdc.conf"),
        KRB5_KTNAME=str(keytab),
        KRB5RCACHEDIR=str(folder),
    )
    administer("kdb5_util", "create", "-s", lines=f"{password}\n" * 2)
    requests = [
        *(
            f"addprinc +requires_preauth {name}\n{password}\n{password}"
            for name in (user, SECOND_USER)
        ),
        *(f"addprinc -randkey {name}\nktadd -k {keytab} {name}" for name in realm.services),
        # A service of the realm whose key this host does not have.
        "addprinc -randkey HTTP/elsewhere",
    ]
    administer("kadmin.local", lines="\n".join([*requests, ""]))
    quiet = subprocess.DEVNULL
    command = [str(PROGRAMS / "krb5kdc"), "-n"]
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as process:
        try:
            wait_until_listening(process, port)
            yield
        finally:
            process.kill()
