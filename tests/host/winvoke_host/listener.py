"""Takes a request through the layers: HTTP, logon, sealing, SOAP, and then a resource."""

import time
from collections.abc import Callable, Mapping
from http import HTTPStatus
from urllib.parse import urlsplit

from . import faults
from .auth import Logon
from .control import Control
from .http import Request, Response
from .soap import MAX_ENVELOPE_SIZE, Message

type Resource = Callable[[Message], str]


class Connection:
    """Handles the requests of one TCP connection."""

    def __init__(self, resources: Mapping[str, Resource], control: Control, logon: Logon) -> None:
        self._resources = resources
        self._control = control
        self._logon = logon
        self._opened = time.monotonic()
        control.count(connections=1)

    def __call__(self, request: Request) -> Response:
        self._control.count(requests=1, request_bytes=request.wire_size)
        self._travel()
        response = self._control.injector.around_http(self._opened, lambda: self._respond(request))
        self._travel()
        self._control.count(response_bytes=len(response.encode()))
        return response

    def _travel(self) -> None:
        """Spend half of the round trip's delay."""
        if delay := self._control.delay:
            time.sleep(delay / 2)

    def _respond(self, request: Request) -> Response:
        if request.method != "POST" or urlsplit(request.path).path.lower() != "/wsman":
            return Response(HTTPStatus.NOT_FOUND, close=True)
        if challenge := self._logon.challenge(request):
            return challenge
        envelope = self._logon.unseal(request)
        if len(envelope) > MAX_ENVELOPE_SIZE:
            return Response(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, close=True)

        message = Message.parse(envelope)
        self._control.count_operation(message.operation)
        try:
            return self._logon.seal(
                HTTPStatus.OK, message.reply(self._dispatch(message, len(envelope)))
            )
        except faults.FaultError as fault:
            return self._logon.seal(HTTPStatus.INTERNAL_SERVER_ERROR, message.fault(fault))

    def _dispatch(self, message: Message, size: int) -> str:
        # A key that ends in a slash serves every name below it.
        parent = message.resource.rpartition("/")[0] + "/"
        resource = self._resources.get(message.resource) or self._resources.get(parent)
        if resource is None:
            raise faults.not_supported(f"the resource {message.resource}")
        return self._control.injector.around_soap(
            message.operation, size, lambda: resource(message)
        )
