//! YAML as Ansible writes it: the caller chooses the events, and a port of libyaml lays them out.

use base64::prelude::{BASE64_STANDARD, Engine};
use libyaml_safer::{
    Emitter, Encoding, Event, MappingStyle, ScalarStyle, SequenceStyle, VersionDirective,
};
use winvoke_conventions::Diagnostic;
use winvoke_conventions::python::float_text;

use crate::{Node, Value, implies_string};

type Written<T = ()> = Result<T, Diagnostic>;

/// libyaml escapes characters beyond U+FFFF, and its port does not. This pair takes the place of
/// one, since it has as many bytes and its escaped form is as wide.
const STAND_IN: &str = "\u{fffe}\u{1}";
const STAND_IN_ESCAPED: &str = r"\uFFFE\x01";

pub struct YamlWriter<'w> {
    pub emitter: Emitter<'w>,
    /// The characters that [`STAND_IN`] has replaced, in order.
    astral: Vec<char>,
    ends: Vec<Event>,
    has_explicit_end: bool,
}

/// The text of one document. `body` may set up the emitter, and then calls [`YamlWriter::begin`].
pub fn document(body: impl FnOnce(&mut YamlWriter<'_>) -> Written) -> Written<String> {
    let mut output = Vec::new();
    let mut writer = YamlWriter {
        emitter: Emitter::new(),
        astral: Vec::new(),
        ends: Vec::new(),
        has_explicit_end: false,
    };
    writer.emitter.set_output_string(&mut output);
    writer.emitter.set_unicode(true);
    body(&mut writer)?;
    writer.emit(Event::document_end(!writer.has_explicit_end))?;
    writer.emit(Event::stream_end())?;
    let astral = std::mem::take(&mut writer.astral);
    drop(writer);
    escape_astral(&String::from_utf8_lossy(&output), &astral)
}

/// A document that reads back the same.
pub fn text_of(node: &Node) -> Written<String> {
    document(|writer| {
        writer
            .begin(None, [false; 2])
            .and_then(|()| writer.node(node))
    })
}

impl YamlWriter<'_> {
    /// `explicit` asks for `---` and for `...`.
    pub fn begin(&mut self, version: Option<VersionDirective>, explicit: [bool; 2]) -> Written {
        self.has_explicit_end = explicit[1];
        self.emit(Event::stream_start(Encoding::Utf8))?;
        self.emit(Event::document_start(version, &[], !explicit[0]))
    }

    /// A mapping's keys and values follow in turn, or a list's items.
    pub fn open(&mut self, is_mapping: bool, in_brackets: bool, anchor: Option<&str>) -> Written {
        let (start, end) = if is_mapping {
            let style = [MappingStyle::Block, MappingStyle::Flow][usize::from(in_brackets)];
            let start = Event::mapping_start(anchor, Some(&tag("map")), true, style);
            (start, Event::mapping_end())
        } else {
            let style = [SequenceStyle::Block, SequenceStyle::Flow][usize::from(in_brackets)];
            let start = Event::sequence_start(anchor, Some(&tag("seq")), true, style);
            (start, Event::sequence_end())
        };
        self.ends.push(end);
        self.emit(start)
    }

    pub fn close(&mut self) -> Written {
        self.ends.pop().map_or(Ok(()), |end| self.emit(end))
    }

    /// `kind` is one of YAML's own, such as `str` or `int`, or else a tag such as `!vault`.
    pub fn scalar(&mut self, kind: &str, text: &str, mut style: ScalarStyle) -> Written {
        let is_astral = |one: char| one > '\u{ffff}';
        self.astral
            .extend(text.chars().filter(|&one| is_astral(one)));
        let text = text.replace(is_astral, STAND_IN);
        if style == ScalarStyle::Folded && folds_wrongly(&text) {
            style = ScalarStyle::Literal;
        }
        let (name, may_be_plain) = match kind {
            _ if kind.starts_with('!') => (kind.to_owned(), false),
            "str" => (tag(kind), implies_string(&text)),
            _ => (tag(kind), kind != "binary"),
        };
        let name = Some(name.as_str());
        self.emit(Event::scalar(
            None,
            name,
            &text,
            may_be_plain,
            kind == "str",
            style,
        ))
    }

    pub fn binary(&mut self, bytes: &[u8]) -> Written {
        let lines = bytes
            .chunks(57)
            .map(|line| BASE64_STANDARD.encode(line) + "\n");
        self.scalar("binary", &String::from_iter(lines), ScalarStyle::Literal)
    }

    /// It reads back the same, with its `!unsafe` and `!vault` tags.
    pub fn node(&mut self, node: &Node) -> Written {
        let plain = ScalarStyle::Plain;
        match node.value() {
            Value::Mapping(mapping) => {
                self.open(true, false, None)?;
                let mut parts = mapping.iter().flat_map(|(key, value)| [key, value]);
                parts.try_for_each(|part| self.node(part))?;
                self.close()
            }
            Value::Sequence(items) => {
                self.open(false, false, None)?;
                items.iter().try_for_each(|item| self.node(item))?;
                self.close()
            }
            Value::String(text) if node.is_unsafe() => {
                self.scalar("!unsafe", text, ScalarStyle::SingleQuoted)
            }
            Value::String(text) => self.scalar("str", text, plain),
            Value::Vault(text) => self.scalar("!vault", text, ScalarStyle::Literal),
            Value::Binary(bytes) => self.binary(bytes),
            Value::Timestamp(text) => self.scalar("timestamp", text, plain),
            Value::BigInt(text) => self.scalar("int", text, plain),
            Value::Int(number) => self.scalar("int", &number.to_string(), plain),
            Value::Float(number) => self.scalar("float", &float(*number), plain),
            Value::Bool(flag) => self.scalar("bool", &flag.to_string(), plain),
            Value::Null => self.scalar("null", "null", plain),
        }
    }

    pub fn emit(&mut self, event: Event) -> Written {
        (self.emitter.emit(event)).map_err(|error| Diagnostic::new(error.to_string()))
    }
}

fn escape_astral(text: &str, astral: &[char]) -> Written<String> {
    if !astral.is_empty() && text.matches(STAND_IN_ESCAPED).count() != astral.len() {
        return Err(Diagnostic::new(
            "characters beyond U+FFFF cannot be written beside U+FFFE",
        ));
    }
    let escapes = astral
        .iter()
        .map(|&one| format!("\\U{:08X}", u32::from(one)));
    let parts = text.splitn(astral.len() + 1, STAND_IN_ESCAPED);
    Ok(parts
        .zip(escapes.chain([String::new()]))
        .map(|(part, escape)| part.to_owned() + &escape)
        .collect())
}

/// The port looks at a line's second character where libyaml looks at the first, and so loses or
/// adds a line break if just one of them is blank.
fn folds_wrongly(text: &str) -> bool {
    const BREAKS: [char; 3] = ['\n', '\u{2028}', '\u{2029}'];
    let mut follows_folded_line = false;
    let mut lines = text
        .split_inclusive(BREAKS)
        .filter(|line| !line.starts_with(BREAKS));
    lines.any(|line| {
        let mut blanks = line.chars().map(|one| one == ' ' || BREAKS.contains(&one));
        let (first, second) = (blanks.next() != Some(false), blanks.next() != Some(false));
        std::mem::replace(&mut follows_folded_line, !first && line.ends_with('\n'))
            && first != second
    })
}

fn tag(kind: &str) -> String {
    format!("tag:yaml.org,2002:{kind}")
}

/// YAML 1.1 takes a number for a float only if it has a dot.
pub fn float(number: f64) -> String {
    match float_text(number) {
        text if !number.is_finite() => text.replace("inf", ".inf").replace("nan", ".nan"),
        text if !text.contains('.') => text.replace('e', ".0e"),
        text => text,
    }
}
