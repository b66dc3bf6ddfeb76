//! How a template's text is read, and the `#jinja2:` header that changes it.

use std::borrow::Cow;

use minijinja::syntax::SyntaxConfig;
use winvoke_conventions::python::inside_quotes;

use super::{bridge, literal};
use crate::{Error, Result, Value};

const HEADER: &str = "#jinja2:";

/// In the order of [`SyntaxOptions::delimiters`].
const DELIMITERS: [(&str, &str); 8] = [
    ("block_start_string", "{%"),
    ("block_end_string", "%}"),
    ("variable_start_string", "{{"),
    ("variable_end_string", "}}"),
    ("comment_start_string", "{#"),
    ("comment_end_string", "#}"),
    ("line_statement_prefix", ""),
    ("line_comment_prefix", ""),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Mode {
    /// A string in a playbook: backslashes inside `{{ }}` stay as typed.
    #[default]
    Inline,
    File,
    /// A file that another one loads, whose header is mere text.
    Loaded,
    Expression,
    /// An expression whose literals may hold templates.
    Condition,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SyntaxOptions {
    pub(crate) mode: Mode,
    pub(crate) newline: &'static str,
    pub(super) trim_blocks: bool,
    pub(super) keep_trailing_newline: bool,
    lstrip_blocks: bool,
    delimiters: [Cow<'static, str>; 8],
}

impl Default for SyntaxOptions {
    fn default() -> Self {
        Self::new(Mode::Inline)
    }
}

impl SyntaxOptions {
    pub(crate) fn new(mode: Mode) -> Self {
        Self {
            mode,
            newline: "\n",
            trim_blocks: true,
            keep_trailing_newline: false,
            lstrip_blocks: false,
            delimiters: DELIMITERS.map(|(_, default)| default.into()),
        }
    }

    /// Whether `text` is a template under the default options.
    pub(crate) fn is_template(text: &str) -> bool {
        let opens = |(at, _)| matches!(text.as_bytes().get(at + 1_usize), Some(b'{' | b'%' | b'#'));
        text.starts_with(HEADER) || text.match_indices('{').any(opens)
    }

    pub(crate) fn finds_template(&self, text: &str) -> bool {
        let opens = |index: usize| {
            let start = &*self.delimiters[index];
            !start.is_empty() && text.contains(start)
        };
        text.starts_with(HEADER) || [0, 2, 4, 6, 7].into_iter().any(opens)
    }

    pub(crate) fn set(&mut self, name: &str, value: &Value) -> Result<()> {
        let refuse = |wanted| Error::new(format!("the template option '{name}' must be {wanted}"));
        let flag = || match value {
            Value::Bool(flag) => Ok(*flag),
            _ => Err(refuse("True or False")),
        };
        match name {
            "trim_blocks" => self.trim_blocks = flag()?,
            "lstrip_blocks" => self.lstrip_blocks = flag()?,
            "keep_trailing_newline" => self.keep_trailing_newline = flag()?,
            "newline_sequence" => {
                self.newline = ["\n", "\r\n", "\r"]
                    .into_iter()
                    .find(|&newline| value.as_str() == Some(newline))
                    .ok_or_else(|| refuse(r"'\n', '\r\n' or '\r'"))?;
            }
            _ => {
                let index = DELIMITERS
                    .iter()
                    .position(|&(known, _)| known == name)
                    .ok_or_else(|| Error::new(format!("there is no template option '{name}'")))?;
                self.delimiters[index] = match value {
                    Value::None if name.ends_with("prefix") => "".into(),
                    Value::Str(text) if !text.is_empty() => text.to_string().into(),
                    _ => return Err(refuse("a string that is not empty")),
                };
            }
        }
        Ok(())
    }

    /// Applies the header, if there is one, and returns the text after it.
    pub(super) fn read_header<'t>(&mut self, text: &'t str) -> Result<&'t str> {
        let (Some(rest), Mode::Inline | Mode::File) = (text.strip_prefix(HEADER), self.mode) else {
            return Ok(text);
        };
        let malformed = || {
            Error::new("the '#jinja2:' header is malformed").with_hint(
                "write it on a line of its own, as in #jinja2: trim_blocks: False, newline_sequence: '\\n'",
            )
        };
        let (header, body) = rest.split_once('\n').ok_or_else(malformed)?;
        for pair in header.split(',') {
            let (name, written) = pair.split_once(':').ok_or_else(malformed)?;
            let value = match written.trim() {
                "True" => Value::Bool(true),
                "False" => Value::Bool(false),
                "None" => Value::None,
                quoted => {
                    let text = inside_quotes(quoted).and_then(literal::unescape);
                    text.ok_or_else(malformed)?.into()
                }
            };
            self.set(name.trim(), &value)?;
        }
        Ok(body)
    }

    pub(super) fn is_expression(&self) -> bool {
        matches!(self.mode, Mode::Expression | Mode::Condition)
    }

    /// Whether `text` ends with a `raw` tag that has no mark for whitespace at its end.
    pub(super) fn ends_with_raw_tag(&self, text: &str) -> bool {
        text.strip_suffix(&*self.delimiters[1])
            .and_then(|text| text.trim_end().strip_suffix("raw"))
            .map(|text| text.trim_end().trim_end_matches(['-', '+']))
            .is_some_and(|text| text.ends_with(&*self.delimiters[0]))
    }

    pub(super) fn for_lexer(&self) -> Result<SyntaxConfig> {
        let masked = |index: usize| bridge::mask_escapes(&self.delimiters[index]);
        SyntaxConfig::builder()
            .block_delimiters(masked(0), masked(1))
            .variable_delimiters(masked(2), masked(3))
            .comment_delimiters(masked(4), masked(5))
            .line_statement_prefix(masked(6))
            .line_comment_prefix(masked(7))
            .trim_blocks(self.trim_blocks)
            .lstrip_blocks(self.lstrip_blocks)
            .keep_trailing_newline(true)
            .build()
            .map_err(|_| Error::new("blocks, variables and comments must start differently"))
    }
}
