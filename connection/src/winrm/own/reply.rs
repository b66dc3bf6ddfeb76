//! Reads replies and faults (MS-WSMV 2.2.4). Elements go by their local names.

use base64::prelude::{BASE64_STANDARD, Engine};
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

/// A fault inside a fault is 9 deep.
const MOST_DEPTH: usize = 32;
const LONGEST_FAULT_TEXT: usize = 2048;
const LONGEST_ID: usize = 128;

#[derive(Debug, Default)]
pub(crate) struct SoapReply {
    pub(crate) relates_to: String,
    pub(crate) shell_id: String,
    pub(crate) command_id: String,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: Vec<u8>,
    pub(crate) is_done: bool,
    pub(crate) exit_code: Option<i32>,
    pub(crate) fault: Option<SoapFault>,
}

#[derive(Debug, Default)]
pub(crate) struct SoapFault {
    pub(crate) subcode: String,
    /// Windows's own number for it.
    number: Option<u32>,
    reason: String,
    detail: String,
}

impl SoapFault {
    pub(crate) fn text(&self) -> String {
        let text = one_line(if self.detail.trim().is_empty() {
            &self.reason
        } else {
            &self.detail
        });
        match self.number {
            Some(number) if !text.is_empty() => format!("{text} (error {number})"),
            _ => text,
        }
    }
}

/// An element that has been opened.
struct Element {
    name: String,
    /// Its attribute `Name`.
    label: String,
    text: String,
}

impl SoapReply {
    pub(crate) fn read(xml: &[u8]) -> Result<Self, String> {
        let mut reader =
            Reader::from_str(std::str::from_utf8(xml).map_err(|error| error.to_string())?);
        reader.config_mut().expand_empty_elements = true;
        let (mut reply, mut open) = (Self::default(), Vec::<Element>::new());
        loop {
            match reader.read_event().map_err(|error| error.to_string())? {
                Event::Start(_) if open.len() == MOST_DEPTH => {
                    return Err("it nests too deeply".into());
                }
                Event::Start(start) => open.push(reply.open(&start, &open)),
                Event::End(_) => match (open.pop(), open.last()) {
                    (Some(element), Some(parent)) => reply.close(element, &parent.name)?,
                    (Some(root), None) if root.name == "Envelope" => return Ok(reply),
                    _ => return Err("it is not SOAP".into()),
                },
                Event::Eof => return Err("it ends too soon".into()),
                other => {
                    if let Some(element) = open.last_mut() {
                        add_text(&other, &mut element.text);
                    }
                }
            }
        }
    }

    fn open(&mut self, start: &BytesStart, outer: &[Element]) -> Element {
        let attribute = |name| Some(start.try_get_attribute(name).ok()??.value.into_owned());
        let name = start.local_name().into_inner().to_owned();
        match (name.as_str(), &mut self.fault) {
            ("Fault", None) if outer.len() == 2 => self.fault = Some(SoapFault::default()),
            ("WSManFault", Some(fault)) => {
                fault.number = fault
                    .number
                    .or(attribute("Code").and_then(|it| it.parse().ok()))
            }
            ("CommandState", _) => {
                self.is_done |= attribute("State").is_some_and(|it| it.ends_with("/Done"))
            }
            _ => {}
        }
        Element {
            name,
            label: attribute("Name").unwrap_or_default(),
            text: String::new(),
        }
    }

    fn close(
        &mut self,
        Element { name, label, text }: Element,
        parent: &str,
    ) -> Result<(), String> {
        let text = text.trim();
        let id = || {
            (text.len() <= LONGEST_ID)
                .then(|| text.to_owned())
                .ok_or("an id is too long")
        };
        let decode = |into| {
            BASE64_STANDARD
                .decode_vec(text, into)
                .map_err(|error| error.to_string())
        };
        match (parent, name.as_str(), label.as_str(), &mut self.fault) {
            ("Header", "RelatesTo", ..) => self.relates_to = id()?,
            ("Subcode", "Value", _, Some(fault)) => fault.subcode = id()?,
            ("Reason", "Text", _, Some(fault)) => fault.reason = text.to_owned(),
            (_, "Message" | "ProviderFault" | "PSProtocolVersionError", _, Some(fault))
                if fault.detail.is_empty() =>
            {
                fault.detail = text.to_owned()
            }
            ("Shell", "ShellId", ..) | ("SelectorSet", "Selector", "ShellId", _) => {
                self.shell_id = id()?
            }
            ("CommandResponse", "CommandId", ..) => self.command_id = id()?,
            ("ReceiveResponse", "Stream", "stdout", _) => decode(&mut self.stdout)?,
            ("ReceiveResponse", "Stream", "stderr", _) => decode(&mut self.stderr)?,
            ("CommandState", "ExitCode", ..) => self.exit_code = exit_code(text),
            _ => {}
        }
        Ok(())
    }
}

pub(crate) fn exit_code(text: &str) -> Option<i32> {
    text.parse()
        .ok()
        .or_else(|| text.parse().ok().map(u32::cast_signed))
}

/// The words of a piece of XML, which may be cut short.
pub(crate) fn without_markup(xml: &str) -> String {
    let (mut reader, mut text) = (Reader::from_str(xml), String::new());
    while let Ok(event) = reader.read_event()
        && event != Event::Eof
    {
        add_text(&event, &mut text);
    }
    one_line(&text)
}

fn add_text(event: &Event, text: &mut String) {
    match event {
        Event::Text(piece) => text.push_str(piece),
        Event::CData(piece) => text.push_str(piece),
        Event::GeneralRef(name) => {
            text.push_str(&unescape(&format!("&{};", &**name)).unwrap_or_default())
        }
        _ => {}
    }
}

fn one_line(text: &str) -> String {
    let words = text
        .split(|one: char| one.is_whitespace() || one.is_control())
        .filter(|word| !word.is_empty());
    Vec::from_iter(words)
        .join(" ")
        .chars()
        .take(LONGEST_FAULT_TEXT)
        .collect()
}
