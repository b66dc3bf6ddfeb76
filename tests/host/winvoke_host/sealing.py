"""The body of a sealed message (MS-WSMV 2.2.9.1), by pyspnego."""

import re

import spnego
from spnego.exceptions import SpnegoError

from .http import MalformedRequestError

CREDSSP_PART = 16 * 1024
# Every cipher that winvoke and Ansible prefer is GCM.
CREDSSP_TRAILER = 16
CLOSING = b"--Encrypted Boundary--\r\n"


class Sealer:
    """`scheme` is the one with which the client has logged on."""

    def __init__(self, scheme: str, context: spnego.ContextProxy) -> None:
        name = "SPNEGO" if scheme == "Negotiate" else scheme
        self._protocol = f"application/HTTP-{name}-session-encrypted"
        self._is_credssp = scheme == "CredSSP"
        self._context = context

    def _content_type(self, parts: int) -> str:
        kind = "x-multi-encrypted" if parts > 1 else "encrypted"
        return f'multipart/{kind};protocol="{self._protocol}";boundary="Encrypted Boundary"'

    def _opening(self, length: object) -> bytes:
        return (
            "--Encrypted Boundary\r\n"
            f"\tContent-Type: {self._protocol}\r\n"
            f"\tOriginalContent: type=application/soap+xml;charset=UTF-8;Length={length}\r\n"
            "--Encrypted Boundary\r\n"
            "\tContent-Type: application/octet-stream\r\n"
        ).encode()

    def unseal(self, content_type: str, body: bytes) -> bytes:
        pattern = re.escape(self._opening("LENGTH")).replace(b"LENGTH", rb"(\d+)")
        before, *rest = re.split(pattern, body.removesuffix(CLOSING))
        parts = list(zip(rest[::2], rest[1::2], strict=True))
        if before or not body.endswith(CLOSING) or content_type != self._content_type(len(parts)):
            raise MalformedRequestError
        return b"".join(self._unseal_part(int(length), payload) for length, payload in parts)

    def _unseal_part(self, length: int, payload: bytes) -> bytes:
        overhead = int.from_bytes(payload[:4], "little")
        if self._is_credssp and (length > CREDSSP_PART or overhead != CREDSSP_TRAILER):
            raise MalformedRequestError
        try:
            message = self._context.unwrap_winrm(payload[4 : 4 + overhead], payload[4 + overhead :])
        except SpnegoError as error:
            raise MalformedRequestError from error
        if len(message) != length:
            raise MalformedRequestError
        return message

    def seal(self, message: bytes) -> tuple[str, bytes]:
        """The content type, and the body."""
        size = CREDSSP_PART if self._is_credssp else len(message)
        parts = [self._seal_part(message[at : at + size]) for at in range(0, len(message), size)]
        return self._content_type(len(parts)), b"".join([*parts, CLOSING])

    def _seal_part(self, part: bytes) -> bytes:
        signature, data, padding = self._context.wrap_winrm(part)
        overhead = len(signature).to_bytes(4, "little")
        return b"".join([self._opening(len(part) + padding), overhead, signature, data])
