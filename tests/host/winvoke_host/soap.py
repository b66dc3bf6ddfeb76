"""Reads and writes WS-Management envelopes (MS-WSMV 2.2)."""

import re
import uuid
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from .faults import FaultError, invalid_parameter
from .http import MalformedRequestError

MAX_ENVELOPE_SIZE = 500 * 1024
MIN_ENVELOPE_SIZE = 8192
DEFAULT_TIMEOUT = "PT60S"

NAMESPACES = {
    "s": "http://www.w3.org/2003/05/soap-envelope",
    "a": "http://schemas.xmlsoap.org/ws/2004/08/addressing",
    "x": "http://schemas.xmlsoap.org/ws/2004/09/transfer",
    "w": "http://schemas.dmtf.org/wbem/wsman/1/wsman.xsd",
    "rsp": "http://schemas.microsoft.com/wbem/wsman/1/windows/shell",
}
DECLARATIONS = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
FAULT_ACTION = "http://schemas.dmtf.org/wbem/wsman/1/wsman/fault"
FAULT_NAMESPACE = "http://schemas.microsoft.com/wbem/wsman/1/wsmanfault"
WMI_NAMESPACE = "http://schemas.microsoft.com/wbem/wsman/1/wmi/root/MSFT_WmiError"


def new_id() -> str:
    return str(uuid.uuid4()).upper()


def fault_detail(fault: FaultError) -> str:
    message = escape(fault.reason)
    if fault.source == "wmi":
        return (
            f'<p:MSFT_WmiError xmlns:p="{WMI_NAMESPACE}"><p:Message xml:lang="en-US">{message}'
            f"</p:Message><p:error_Code>{fault.number}</p:error_Code></p:MSFT_WmiError>"
        )
    if fault.source == "plugin":
        message = f'<f:ProviderFault provider="Shell cmd plugin">{message} </f:ProviderFault>'
    return (
        f'<f:WSManFault xmlns:f="{FAULT_NAMESPACE}" Code="{fault.number}" Machine="127.0.0.1">'
        f"<f:Message>{message}</f:Message></f:WSManFault>"
    )


@dataclass(frozen=True)
class Message:
    """A request's envelope."""

    root: ElementTree.Element

    @classmethod
    def parse(cls, xml: bytes) -> "Message":
        try:
            return cls(ElementTree.fromstring(xml))
        except ElementTree.ParseError as error:
            raise MalformedRequestError from error

    def header(self, path: str, default: str = "") -> str:
        return self.root.findtext(f"s:Header/{path}", default, NAMESPACES).strip()

    def option(self, name: str) -> str:
        """Windows takes options only from the header."""
        return self.header(f"w:OptionSet/w:Option[@Name='{name}']")

    def find_all(self, path: str) -> list[ElementTree.Element]:
        return self.root.findall(f"s:Body/{path}", NAMESPACES)

    def find(self, path: str) -> ElementTree.Element:
        if found := self.find_all(path):
            return found[0]
        raise invalid_parameter(f"{path} is missing")

    def text(self, path: str) -> str:
        return self.root.findtext(f"s:Body/{path}", "", NAMESPACES)

    @property
    def action(self) -> str:
        return self.header("a:Action")

    @property
    def operation(self) -> str:
        return self.action.rpartition("/")[2]

    @property
    def resource(self) -> str:
        return self.header("w:ResourceURI")

    @property
    def shell_id(self) -> str:
        return self.header("w:SelectorSet/w:Selector[@Name='ShellId']").upper()

    @property
    def timeout(self) -> float:
        duration = self.header("w:OperationTimeout", DEFAULT_TIMEOUT)
        if seconds := re.fullmatch(r"PT(\d+(?:\.\d+)?)S", duration):
            return float(seconds[1])
        raise invalid_parameter("OperationTimeout")

    @property
    def max_reply_size(self) -> int:
        size = self.header("w:MaxEnvelopeSize", str(MAX_ENVELOPE_SIZE))
        if not size.isdecimal() or int(size) < MIN_ENVELOPE_SIZE:
            raise invalid_parameter("MaxEnvelopeSize")
        return min(int(size), MAX_ENVELOPE_SIZE)

    def reply(self, body: str) -> bytes:
        return self._envelope(f"{self.action}Response", body)

    def fault(self, fault: FaultError) -> bytes:
        reason = escape(fault.reason)
        return self._envelope(
            FAULT_ACTION,
            f"<s:Fault><s:Code><s:Value>s:{fault.side}</s:Value>"
            f"<s:Subcode><s:Value>{fault.subcode}</s:Value></s:Subcode></s:Code>"
            f'<s:Reason><s:Text xml:lang="en-US">{reason}</s:Text></s:Reason><s:Detail>'
            f"{fault_detail(fault)}</s:Detail></s:Fault>",
        )

    def _envelope(self, action: str, body: str) -> bytes:
        return (
            f'<s:Envelope xml:lang="en-US" {DECLARATIONS}><s:Header>'
            f"<a:Action>{escape(action)}</a:Action><a:MessageID>uuid:{new_id()}</a:MessageID>"
            f"<a:To>{NAMESPACES['a']}/role/anonymous</a:To>"
            f"<a:RelatesTo>{escape(self.header('a:MessageID'))}</a:RelatesTo>"
            f"</s:Header><s:Body>{body}</s:Body></s:Envelope>"
        ).encode()
