"""The listener's socket: its address, its TLS, and the logins that it offers."""

import argparse
import hashlib
import socket
import socketserver
import ssl
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from spnego.tls import CredSSPTLSContext

from . import kdc
from .auth import Account, Logon, Policy, Tls
from .http import Handler, converse
from .proxy import Proxy

METHODS = ("ntlm", "kerberos", "credssp", "basic", "certificate")
FLAWS = ("late-certificate", "old-ciphers", "short-key", "forged-binding")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--https", action="store_true", help="needs channel binding")
    parser.add_argument("--ipv6", action="store_true", help="listen on ::1")
    parser.add_argument("--proxy", action="store_true", help="its URL goes in the file `proxy`")
    parser.add_argument("--offer", nargs="+", choices=METHODS, default=["ntlm"])
    parser.add_argument("--files", type=Path, help="a folder for certificates and krb5.conf")
    parser.add_argument("--realm", default="WINVOKE.TEST")
    parser.add_argument("--service", nargs="+", default=["HTTP/localhost", "host/localhost"])
    parser.add_argument("--libdefault", action="append", default=[], help="a line of krb5.conf")
    parser.add_argument("--clock-offset", type=int, default=0, help="seconds, in `Date` only")
    parser.add_argument("--flaw", choices=FLAWS)


def create_credssp(folder: Path) -> CredSSPTLSContext:
    """As on Windows, it has a self-signed RSA certificate of its own."""
    from . import pki  # Slow to import

    identity = pki.issue(folder, "credssp", None, rsa_bits=2048)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.load_cert_chain(folder / "credssp.pem", folder / "credssp.key")
    return CredSSPTLSContext(context, identity.public_key)


def create_tls(folder: Path, flaw: str | None, *, asks_client: bool) -> Tls:
    from . import pki  # Slow to import, and most listeners have no TLS

    authority = pki.issue(folder, "ca", None)
    server = pki.issue(folder, "server", authority, rsa_bits=1024 if flaw == "short-key" else 0)
    client = pki.issue(folder, "client", authority)
    pki.issue(folder, "unmapped", authority)
    pki.issue(folder, "stranger", pki.issue(folder, "other-ca", None))

    outer = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    if flaw in {"old-ciphers", "short-key"}:
        outer.maximum_version = ssl.TLSVersion.TLSv1_2
        outer.set_ciphers(
            "ECDHE-ECDSA-AES128-SHA256" if flaw == "old-ciphers" else "@SECLEVEL=0:ALL"
        )
    outer.load_cert_chain(folder / "server.pem", folder / "server.key")
    if asks_client:
        outer.load_verify_locations(folder / "ca.pem")
        outer.verify_mode = ssl.CERT_OPTIONAL
    binding = b"tls-server-end-point:" + hashlib.sha256(server.der).digest()  # RFC 5929 4.1
    return Tls(outer, client.der, binding)


class Endpoint(socketserver.ThreadingTCPServer):
    """Listens on a free loopback port, and gives each connection its own logon."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, host: str, policy: Policy, new_handler: Callable[[Logon], Handler]) -> None:
        class Conversation(socketserver.BaseRequestHandler):
            def handle(self) -> None:
                if policy.tls is None:
                    converse(self.request, new_handler(Logon(policy, None)))
                    return
                wrap = policy.tls.outer.wrap_socket
                with suppress(OSError), wrap(self.request.dup(), server_side=True) as stream:
                    logon = Logon(policy, stream.getpeercert(binary_form=True))
                    converse(stream, new_handler(logon))
                # Closing with unread input would reset the connection, and lose a TLS alert.
                with suppress(OSError):
                    self.request.shutdown(socket.SHUT_WR)
                    while self.request.recv(65536):
                        pass

        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, 0), Conversation)
        self.port = self.server_address[1]
        self.variables: dict[str, str | int] = {"ansible_host": host}


def open_endpoint(
    arguments: argparse.Namespace,
    account: Account,
    count: Callable[[str], None],
    new_handler: Callable[[Logon], Handler],
    cleanup: ExitStack,
) -> Endpoint:
    folder: Path = arguments.files
    asks_client = "certificate" in arguments.offer and arguments.flaw != "late-certificate"
    credssp = create_credssp(folder) if "credssp" in arguments.offer else None
    tls = create_tls(folder, arguments.flaw, asks_client=asks_client) if arguments.https else None
    if "kerberos" in arguments.offer:
        realm = kdc.Realm(arguments.realm, arguments.service, arguments.libdefault)
        cleanup.enter_context(kdc.running(folder, realm, account.user, account.password))
    host = "::1" if arguments.ipv6 else "127.0.0.1"
    forges = arguments.flaw == "forged-binding"
    offers = frozenset(arguments.offer)
    policy = Policy(account, offers, tls, credssp, count, forges, arguments.clock_offset)
    endpoint = Endpoint(host, policy, new_handler)
    if tls:
        endpoint.variables["ansible_winrm_scheme"] = "https"
        endpoint.variables["ansible_winrm_ca_trust_path"] = str(folder / "ca.pem")
    if arguments.proxy:
        proxy = Proxy((host, endpoint.port), count)
        threading.Thread(target=proxy.serve_forever, args=(None,), daemon=True).start()
        (folder / "proxy").write_text(f"http://127.0.0.1:{proxy.server_address[1]}")
    return endpoint
