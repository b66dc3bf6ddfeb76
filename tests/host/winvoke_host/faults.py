"""The faults that Windows sends, with its subcodes and error numbers."""

from dataclasses import dataclass


@dataclass
class FaultError(Exception):
    side: str  # "Sender" or "Receiver"
    subcode: str
    number: int
    reason: str
    # "service", "plugin" or "wmi": who reports it, which decides the shape of its detail.
    source: str = "service"


def timed_out() -> FaultError:
    reason = (
        "The WS-Management service cannot complete the operation within the time specified "
        "in OperationTimeout."
    )
    return FaultError("Receiver", "w:TimedOut", 2150858793, reason)


def shell_not_found(shell_id: str) -> FaultError:
    reason = (
        f"The request for the Windows Remote Shell with ShellId {shell_id} failed because "
        "the shell was not found on the server."
    )
    return FaultError("Sender", "w:InvalidSelectors", 2150858843, reason)


def command_not_found() -> FaultError:
    reason = "The remote shell was asked about a command identifier that does not exist."
    return FaultError("Sender", "w:InvalidSelectors", 2150858843, reason)


def too_many_shells(limit: int) -> FaultError:
    reason = f"This user is allowed a maximum number of {limit} concurrent shells."
    return FaultError("Sender", "w:QuotaLimit", 2150859173, reason, "wmi")


def too_many_operations() -> FaultError:
    reason = "The maximum number of concurrent operations for this user has been exceeded."
    return FaultError("Receiver", "w:InternalError", 2150859174, reason, "wmi")


def pipe_closed() -> FaultError:
    return FaultError("Receiver", "w:InternalError", 232, "The pipe is being closed.", "plugin")


def aborted() -> FaultError:
    reason = (
        "The I/O operation has been aborted because of either a thread exit "
        "or an application request."
    )
    return FaultError("Receiver", "w:InternalError", 995, reason, "plugin")


def invalid_parameter(what: str) -> FaultError:
    reason = f"The parameter is incorrect: {what}."
    return FaultError("Sender", "w:InvalidParameter", 87, reason, "plugin")


def not_supported(what: str) -> FaultError:
    reason = f"The test host does not support {what}."
    return FaultError("Sender", "a:ActionNotSupported", 2150858801, reason)
