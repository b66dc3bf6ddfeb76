"""The logins, by pyspnego."""

import base64
import os
import ssl
import struct
import time
from collections.abc import Callable
from dataclasses import dataclass
from email.utils import formatdate
from http import HTTPStatus
from pathlib import Path

import spnego
from gssapi.raw.misc import GSSError
from gssapi.sec_contexts import SecurityContext
from spnego.channel_bindings import GssChannelBindings
from spnego.exceptions import SpnegoError
from spnego.tls import CredSSPTLSContext

from .http import MalformedRequestError, Request, Response
from .sealing import Sealer

PLAIN_TYPE = "application/soap+xml;charset=UTF-8"

OFFERS = {
    "ntlm": "Negotiate",
    "kerberos": "Kerberos",
    "basic": 'Basic realm="WSMAN"',
    "credssp": "CredSSP",
    "certificate": "http://schemas.dmtf.org/wbem/wsman/1/wsman/secprofile/https/mutual",
}
SCHEMES = {offer.split()[0].lower(): method for method, offer in OFFERS.items()}
CHANNEL_BOUND = 0x800

# Otherwise pyspnego loses the token in which Kerberos says why it refuses a ticket.
SecurityContext.__DEFER_STEP_ERRORS__ = False  # type: ignore[attr-defined]


@dataclass(frozen=True)
class Account:
    user: str
    password: str

    def register(self, store: Path) -> None:
        """Make this the one account that may log on. pyspnego reads it from a file."""
        store.write_text(f":{self.user}:{self.password}\n", encoding="utf-8")
        os.environ["NTLM_USER_FILE"] = str(store)


@dataclass(frozen=True)
class Tls:
    outer: ssl.SSLContext
    mapped_client: bytes
    binding: bytes


@dataclass(frozen=True)
class Policy:
    account: Account
    methods: frozenset[str]
    tls: Tls | None
    credssp: CredSSPTLSContext | None
    count: Callable[[str], None]
    forges_binding: bool
    clock_offset: int

    def unauthorized(self) -> Response:
        headers = [("WWW-Authenticate", OFFERS[name]) for name in OFFERS if name in self.methods]
        headers.append(("Date", formatdate(time.time() + self.clock_offset, usegmt=True)))
        return Response(HTTPStatus.UNAUTHORIZED, headers, close=True)


class Logon:
    """The security context of one TCP connection, which it never outlives."""

    def __init__(self, policy: Policy, client_certificate: bytes | None) -> None:
        self._policy = policy
        self._client_certificate = client_certificate
        self._context: spnego.ContextProxy | None = None
        self._method = ""
        self._scheme = ""
        self._sealing = False
        self._last_token: list[tuple[str, str]] = []

    def challenge(self, request: Request) -> Response | None:
        """Advance the handshake. Returns what to answer, or None if the body may be acted on."""
        header = request.headers.get("authorization")
        self._last_token = []
        if header is not None:
            if answer := self._authenticate(header):
                return answer
        elif not (self._context and self._context.complete):
            return self._policy.unauthorized()
        if not request.body:
            return Response(HTTPStatus.OK, self._last_token)
        self._sealing = is_sealed(request)
        # Offering Basic over HTTP stands for AllowUnencrypted.
        if not (self._sealing or self._policy.tls or "basic" in self._policy.methods):
            return self._policy.unauthorized()
        return None

    def _authenticate(self, header: str) -> Response | None:
        scheme, _, text = header.partition(" ")
        method = SCHEMES.get(scheme.lower(), "")
        answer, is_offered = None, method in self._policy.methods
        self._scheme = scheme
        try:
            token = base64.b64decode(text)
            if method == "ntlm" and not token.startswith(b"NTLMSSP"):
                method = "kerberos"
            is_offered &= method in self._policy.methods
            if is_offered and method in {"ntlm", "kerberos", "credssp"}:
                answer = self._step(method, token)
            accepted = is_offered and self._accepts(method, token)
        except (SpnegoError, ValueError, struct.error) as error:
            # Kerberos says in a token why it refuses a ticket.
            reason = error.__cause__ if isinstance(error.__cause__, GSSError) else None
            answer, accepted = (
                getattr(reason, "token", None) if method == "kerberos" else None,
                False,
            )
            self._context = None
        if answer:
            self._last_token = [
                ("WWW-Authenticate", f"{scheme} {base64.b64encode(answer).decode()}")
            ]
            if not (self._context and self._context.complete):
                return Response(HTTPStatus.UNAUTHORIZED, self._last_token)
        self._policy.count(f"{'accepted' if accepted else 'refused'} {method}")
        return None if accepted else self._policy.unauthorized()

    def _step(self, method: str, token: bytes) -> bytes | None:
        if self._context is None or self._context.complete or method != self._method:
            self._context, self._method = self._acceptor(method), method
        return self._context.step(token)

    def _acceptor(self, method: str) -> spnego.ContextProxy:
        tls = self._policy.tls
        if method == "credssp":
            return spnego.server(
                protocol=method,
                credssp_tls_context=self._policy.credssp,
                credssp_negotiate_context=self._counted_negotiation(),
            )
        bindings = GssChannelBindings(application_data=tls.binding) if tls else None
        options = (
            spnego.NegotiateOptions.use_ntlm if method == "ntlm" else spnego.NegotiateOptions.none
        )
        return spnego.server(protocol=method, channel_bindings=bindings, options=options)

    def _counted_negotiation(self) -> spnego.ContextProxy:
        """CredSSP reports a wrong password inside its TLS, where only this context sees it."""
        context = spnego.server(options=spnego.NegotiateOptions.use_negotiate)
        step = context.step

        def counted_step(
            in_token: bytes | None = None, *, channel_bindings: GssChannelBindings | None = None
        ) -> bytes | None:
            try:
                answer = step(in_token, channel_bindings=channel_bindings)
            except SpnegoError:
                self._policy.count("refused credssp")
                raise
            if context.complete:
                self._policy.count(f"{context.negotiated_protocol} inside credssp")
            return answer

        context.step = counted_step  # type: ignore[method-assign]
        if self._policy.forges_binding:
            # The proof of the key is all that a server encrypts.
            wrap = context.wrap
            context.wrap = lambda data, **_: wrap(bytes(len(data)))  # type: ignore[method-assign]
        return context

    def _accepts(self, method: str, token: bytes) -> bool:
        account, tls, context = self._policy.account, self._policy.tls, self._context
        if method == "basic":
            return token == f"{account.user}:{account.password}".encode()
        if method == "certificate":
            return tls is not None and self._client_certificate == tls.mapped_client
        if context is None or not context.complete:
            return False
        if method == "credssp":
            return bool(context.get_extra_info("client_credential").password == account.password)
        if method == "kerberos":
            self._policy.count(f"ticket of {context.client_principal}")
            if context._context.delegated_creds:  # type: ignore[attr-defined]
                self._policy.count("delegated")
        # MIT Kerberos accepts a client that sent no binding, and reports it only in this flag.
        return method == "ntlm" or tls is None or bool(context._context_attr & CHANNEL_BOUND)

    def unseal(self, request: Request) -> bytes:
        if not self._sealing:
            return request.body
        return self._sealer().unseal(request.headers["content-type"], request.body)

    def seal(self, status: HTTPStatus, message: bytes) -> Response:
        if not self._sealing:
            return Response(status, [("Content-Type", PLAIN_TYPE), *self._last_token], message)
        content_type, body = self._sealer().seal(message)
        return Response(status, [("Content-Type", content_type)], body)

    def _sealer(self) -> Sealer:
        if not self._context:
            raise MalformedRequestError
        return Sealer(self._scheme, self._context)


def is_sealed(request: Request) -> bool:
    return request.headers.get("content-type", "").startswith("multipart/")
