//! Writes requests (MS-WSMV 3.1.4, MS-PSRP 3.1.5.3).

use base64::prelude::{BASE64_STANDARD, Engine};
use quick_xml::escape::escape;

use crate::WinrmSettings;
use crate::winrm::service::SHELL_IDLE_SECONDS;

pub(crate) const CMD_RESOURCE: &str = "http://schemas.microsoft.com/wbem/wsman/1/windows/shell/cmd";
const SHELL: &str = "http://schemas.microsoft.com/wbem/wsman/1/windows/shell";
const TRANSFER: &str = "http://schemas.xmlsoap.org/ws/2004/09/transfer";
const ADDRESSING: &str = "http://schemas.xmlsoap.org/ws/2004/08/addressing";
const POWERSHELL: &str = "http://schemas.microsoft.com/powershell";

const SHELL_OPTIONS: &str = r#"<w:Option Name="WINRS_NOPROFILE">FALSE</w:Option><w:Option Name="WINRS_CODEPAGE">65001</w:Option>"#;
const POOL_OPTIONS: &str = r#"<w:Option MustComply="true" Name="protocolversion">2.3</w:Option>"#;
const COMMAND_OPTIONS: &str = r#"<w:Option Name="WINRS_SKIP_CMD_SHELL">FALSE</w:Option>"#;
const RECEIVE_OPTIONS: &str = r#"<w:Option Name="WSMAN_CMDSHELL_OPTION_KEEPALIVE">TRUE</w:Option>"#;

pub(super) struct Addressing<'a> {
    pub(super) settings: &'a WinrmSettings,
    pub(super) id: &'a str,
    pub(super) resource: &'a str,
    pub(super) shell: Option<&'a str>,
}

pub(super) enum Operation<'a> {
    CreateShell,
    CreatePool { id: &'a str, opening: &'a str },
    Command { line: &'a str },
    Pipeline { command: &'a str, fragment: &'a str },
    Send { command: &'a str, input: &'a [u8] },
    Receive { command: &'a str },
    StopPipeline { command: &'a str },
    Delete,
}

pub(super) fn write(addressing: &Addressing, operation: &Operation) -> String {
    let Addressing {
        settings,
        id,
        resource,
        shell,
    } = addressing;
    let (namespace, action, options) = match operation {
        Operation::CreateShell => (TRANSFER, "Create", SHELL_OPTIONS),
        Operation::CreatePool { .. } => (TRANSFER, "Create", POOL_OPTIONS),
        Operation::Command { .. } | Operation::Pipeline { .. } => {
            (SHELL, "Command", COMMAND_OPTIONS)
        }
        Operation::Send { .. } => (SHELL, "Send", ""),
        Operation::Receive { .. } => (SHELL, "Receive", RECEIVE_OPTIONS),
        Operation::StopPipeline { .. } => (SHELL, "Signal", ""),
        Operation::Delete => (TRANSFER, "Delete", ""),
    };
    let options = match options {
        "" => String::new(),
        some => format!(r#"<w:OptionSet s:mustUnderstand="true">{some}</w:OptionSet>"#),
    };
    let selector = shell.map(|id| {
        format!(
            r#"<w:SelectorSet><w:Selector Name="ShellId">{}</w:Selector></w:SelectorSet>"#,
            escape(id)
        )
    });
    format!(
        concat!(
            r#"<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope" xmlns:a="{addressing}" xmlns:rsp="{shell}" "#,
            r#"xmlns:w="http://schemas.dmtf.org/wbem/wsman/1/wsman.xsd" xmlns:p="http://schemas.microsoft.com/wbem/wsman/1/wsman.xsd">"#,
            r#"<s:Header><a:Action s:mustUnderstand="true">{namespace}/{action}</a:Action>"#,
            r#"<p:DataLocale s:mustUnderstand="false" xml:lang="en-US"/><w:Locale s:mustUnderstand="false" xml:lang="en-US"/>"#,
            r#"<w:MaxEnvelopeSize s:mustUnderstand="true">{size}</w:MaxEnvelopeSize><a:MessageID>{id}</a:MessageID>"#,
            r#"<w:OperationTimeout>PT{seconds}S</w:OperationTimeout>"#,
            r#"<a:ReplyTo><a:Address s:mustUnderstand="true">{addressing}/role/anonymous</a:Address></a:ReplyTo>"#,
            r#"<w:ResourceURI s:mustUnderstand="true">{resource}</w:ResourceURI><a:To>{url}</a:To>{options}{selector}"#,
            "</s:Header><s:Body>{body}</s:Body></s:Envelope>",
        ),
        addressing = ADDRESSING,
        shell = SHELL,
        namespace = namespace,
        action = action,
        size = settings.max_envelope_size,
        id = id,
        seconds = settings.operation_timeout.as_secs().max(1),
        resource = escape(*resource),
        url = escape(settings.url()),
        options = options,
        selector = selector.unwrap_or_default(),
        body = body(operation, *resource == CMD_RESOURCE),
    )
}

fn body(operation: &Operation, is_cmd: bool) -> String {
    let owner = |command: &str| match command {
        "" => String::new(),
        id => format!(r#" CommandId="{}""#, escape(id)),
    };
    let outputs = if is_cmd { "stdout stderr" } else { "stdout" };
    let settings = |inputs| {
        format!(
            "<rsp:IdleTimeOut>PT{SHELL_IDLE_SECONDS}S</rsp:IdleTimeOut>\
             <rsp:InputStreams>{inputs}</rsp:InputStreams><rsp:OutputStreams>{outputs}</rsp:OutputStreams>"
        )
    };
    match *operation {
        Operation::CreateShell => format!("<rsp:Shell>{}</rsp:Shell>", settings("stdin")),
        Operation::CreatePool { id, opening } => format!(
            r#"<rsp:Shell ShellId="{id}">{}<creationXml xmlns="{POWERSHELL}">{opening}</creationXml></rsp:Shell>"#,
            settings("stdin pr")
        ),
        Operation::Command { line } => format!(
            "<rsp:CommandLine><rsp:Command>{}</rsp:Command></rsp:CommandLine>",
            escape(line)
        ),
        Operation::Pipeline { command, fragment } => {
            format!(
                "<rsp:CommandLine{}><rsp:Command/><rsp:Arguments>{fragment}</rsp:Arguments></rsp:CommandLine>",
                owner(command)
            )
        }
        Operation::Send { command, input } => {
            format!(
                r#"<rsp:Send><rsp:Stream Name="stdin"{}>{}</rsp:Stream></rsp:Send>"#,
                owner(command),
                BASE64_STANDARD.encode(input)
            )
        }
        Operation::Receive { command } => format!(
            "<rsp:Receive><rsp:DesiredStream{}>{outputs}</rsp:DesiredStream></rsp:Receive>",
            owner(command)
        ),
        // As MS-PSRP 3.1.5.3.9 spells it.
        Operation::StopPipeline { command } => format!(
            "<rsp:Signal{}><rsp:Code>powershell/signal/crtl_c</rsp:Code></rsp:Signal>",
            owner(command)
        ),
        Operation::Delete => String::new(),
    }
}
