//! Reads a pattern in Python's syntax, refuses what Python does, and writes it in fancy-regex's.

use std::collections::HashMap;

use super::classes::{self, NOTHING};
use super::escapes::EscapeReader;
use super::{Flags, Subject};
use crate::Result;
use crate::python::unicode::is_identifier;

const MAX_NESTING: usize = 50;

/// The translation, and the numbers of the named groups.
pub(super) fn translate(
    source: &str,
    flags: Flags,
    subject: Subject,
) -> Result<(String, HashMap<String, usize>)> {
    let mut parser = RegexParser {
        reader: EscapeReader::new(source, "regular expression"),
        flags,
        subject,
        names: HashMap::new(),
        groups: Vec::new(),
        depth: 0,
    };
    parser.global_flags()?;
    let all = Part::either(parser.branches()?);
    if parser.reader.take().is_some() {
        return Err(parser.reader.error("unbalanced parenthesis"));
    }
    Ok((all.text, parser.names))
}

/// The fewest and the most characters that something matches.
type Width = (usize, usize);

#[derive(Default)]
struct Part {
    text: String,
    width: Width,
}

impl Part {
    fn new(text: impl Into<String>, width: Width) -> Self {
        Self {
            text: text.into(),
            width,
        }
    }

    fn either(branches: Vec<Self>) -> Self {
        let least = branches.iter().map(|branch| branch.width.0).min();
        let most = branches.iter().map(|branch| branch.width.1).max();
        let texts = Vec::from_iter(branches.into_iter().map(|branch| branch.text));
        Self::new(texts.join("|"), (least.unwrap_or(0), most.unwrap_or(0)))
    }

    fn inside(self, opening: &str) -> Self {
        Self::new(format!("{opening}{})", self.text), self.width)
    }
}

struct RegexParser<'a> {
    reader: EscapeReader<'a>,
    flags: Flags,
    subject: Subject,
    names: HashMap<String, usize>,
    /// The width of each group that is closed.
    groups: Vec<Option<Width>>,
    depth: usize,
}

impl RegexParser<'_> {
    fn global_flags(&mut self) -> Result<()> {
        loop {
            self.skip_comments()?;
            let Some(after) = self.reader.rest.strip_prefix("(?") else {
                return Ok(());
            };
            let end = after.trim_start_matches(['a', 'i', 'm', 's', 'u', 'x']);
            if end.len() == after.len() || !end.starts_with(')') {
                return Ok(());
            }
            self.reader.rest = after;
            self.set_flags(true);
            self.reader.take();
        }
    }

    /// Whether there were any.
    fn set_flags(&mut self, on: bool) -> bool {
        let before = self.reader.rest.len();
        loop {
            match self.reader.rest.chars().next() {
                Some('i') => self.flags.ignore_case = on,
                Some('m') => self.flags.multiline = on,
                Some('s') => self.flags.dot_all = on,
                Some('x') => self.flags.verbose = on,
                Some(letter @ ('a' | 'u')) if on => self.flags.ascii = letter == 'a',
                _ => return self.reader.rest.len() < before,
            }
            self.reader.take();
        }
    }

    fn skip_comments(&mut self) -> Result<()> {
        let reader = &mut self.reader;
        loop {
            if reader.skip("(?#") {
                reader.until(')')?;
            } else if self.flags.verbose && reader.skip("#") {
                reader.rest = reader.rest.split_once('\n').map_or("", |(_, rest)| rest);
            } else if self.flags.verbose
                && reader
                    .rest
                    .starts_with(|one| matches!(one, ' ' | '\t'..='\r'))
            {
                reader.take();
            } else {
                return Ok(());
            }
        }
    }

    fn branches(&mut self) -> Result<Vec<Part>> {
        let mut branches = vec![self.sequence()?];
        while self.reader.skip("|") {
            branches.push(self.sequence()?);
        }
        Ok(branches)
    }

    fn sequence(&mut self) -> Result<Part> {
        let mut all = Part::default();
        loop {
            self.skip_comments()?;
            if self.reader.rest.is_empty() || self.reader.rest.starts_with(['|', ')']) {
                return Ok(all);
            }
            if self.count()?.is_some() {
                return Err(self.reader.error("nothing to repeat"));
            }
            let part = match self.anchor() {
                Some(anchor) => Part::new(anchor, (0, 0)),
                None => self.repetition()?,
            };
            all.text.push_str(&part.text);
            all.width.0 = all.width.0.saturating_add(part.width.0);
            all.width.1 = all.width.1.saturating_add(part.width.1);
        }
    }

    fn anchor(&mut self) -> Option<String> {
        let anchors = ["^", "$", r"\A", r"\Z", r"\b", r"\B"];
        let anchor = anchors
            .into_iter()
            .find(|anchor| self.reader.skip(anchor))?;
        Some(match anchor {
            "^" | "$" if self.flags.multiline => format!("(?m:{anchor})"),
            "$" if self.subject.ends_line => r"(?=\n?\z)".into(),
            "^" | r"\A" => r"\A".into(),
            "$" | r"\Z" => r"\z".into(),
            r"\B" if self.subject.empty => NOTHING.into(),
            _ if self.subject.ascii => format!("(?:{anchor})"),
            _ => {
                let word = classes::word(self.flags.ascii);
                let (inside, outside) = if anchor == r"\b" {
                    ('!', '=')
                } else {
                    ('=', '!')
                };
                format!("(?:(?<=[{word}])(?{inside}[{word}])|(?<![{word}])(?{outside}[{word}]))")
            }
        })
    }

    /// A quantifier. Braces in any other form are text.
    fn count(&mut self) -> Result<Option<Width>> {
        let reader = &mut self.reader;
        let start = reader.rest;
        let count = match reader.take() {
            Some('*') => Some((0, usize::MAX)),
            Some('+') => Some((1, usize::MAX)),
            Some('?') => Some((0, 1)),
            Some('{') if !reader.rest.starts_with('}') => {
                let least = reader.digits(10, 18);
                let most = if reader.skip(",") {
                    reader.digits(10, 18)
                } else {
                    least
                };
                let count = (
                    least.parse().unwrap_or(0),
                    most.parse().unwrap_or(usize::MAX),
                );
                reader.skip("}").then_some(count)
            }
            _ => None,
        };
        match count {
            None => reader.rest = start,
            Some((least, most)) if least > most => {
                return Err(reader.error("min repeat greater than max repeat"));
            }
            Some(_) => {}
        }
        Ok(count)
    }

    fn repetition(&mut self) -> Result<Part> {
        let Part { text, width } = self.atom()?;
        self.skip_comments()?;
        let Some((least, most)) = self.count()? else {
            return Ok(Part { text, width });
        };
        let lazy = if self.reader.skip("?") { "?" } else { "" };
        let possessive = lazy.is_empty() && self.reader.skip("+");
        // fancy-regex refuses to repeat what is empty, and drops the groups in what never occurs.
        let text = match (width.1, least, most) {
            (_, _, 0) => format!("(?:{NOTHING}{text}|)"),
            (0, 0, _) if lazy.is_empty() => format!("(?:{text}|)"),
            (0, 0, _) => format!("(?:|{text})"),
            (0, ..) => text,
            (_, _, usize::MAX) => format!("{text}{{{least},}}{lazy}"),
            _ => format!("{text}{{{least},{most}}}{lazy}"),
        };
        let part = Part::new(
            text,
            (width.0.saturating_mul(least), width.1.saturating_mul(most)),
        );
        Ok(if possessive { part.inside("(?>") } else { part })
    }

    fn atom(&mut self) -> Result<Part> {
        let (ascii_flag, ascii_text) = (self.flags.ascii, self.subject.ascii);
        let text = match self.reader.take().unwrap_or_default() {
            '(' => return self.group(),
            '.' if self.flags.dot_all => return Ok(Part::new("(?s:.)", (1, 1))),
            '.' => return Ok(Part::new(".", (1, 1))),
            '[' => classes::set(&mut self.reader, ascii_flag, ascii_text)?,
            '\\' => {
                if let Some(class) = classes::category(&mut self.reader, ascii_flag, ascii_text) {
                    return Ok(Part::new(class, (1, 1)));
                }
                if let Some(number) = self.reader.group_number() {
                    return self.back_reference(Some(number));
                }
                classes::literal(self.reader.escaped_code()?)
            }
            one => classes::literal(one.into()),
        };
        Ok(self.in_case(Part::new(text, (1, 1))))
    }

    fn in_case(&self, part: Part) -> Part {
        if self.flags.ignore_case {
            part.inside("(?i:")
        } else {
            part
        }
    }

    fn back_reference(&self, number: Option<usize>) -> Result<Part> {
        let closed = number.and_then(|number| Some((number, (*self.groups.get(number - 1)?)?)));
        let (number, width) = closed.ok_or_else(|| self.reader.error("invalid group reference"))?;
        Ok(self.in_case(Part::new(format!(r"(?:\{number})"), width)))
    }

    /// After `(`.
    fn group(&mut self) -> Result<Part> {
        if !self.reader.skip("?") {
            return self.capture();
        }
        let kinds = ["P<", "P=", "(", ":", ">", "=", "!", "<=", "<!"];
        match kinds.into_iter().find(|kind| self.reader.skip(kind)) {
            Some("P<") => {
                let (name, number) = (self.reader.until('>')?, self.groups.len() + 1);
                if !is_identifier(name) || self.names.insert(name.into(), number).is_some() {
                    return Err(self.reader.error("bad or repeated group name"));
                }
                self.capture()
            }
            Some("P=") => {
                let name = self.reader.until(')')?;
                self.back_reference(self.names.get(name).copied())
            }
            Some("(") => self.conditional(),
            Some(kind) => {
                let part = Part::either(self.body()?).inside(&format!("(?{kind}"));
                match kind {
                    ":" | ">" => Ok(part),
                    "<=" | "<!" if part.width.0 != part.width.1 => Err(self
                        .reader
                        .error("look-behind requires a fixed-width pattern")),
                    _ => Ok(Part::new(part.text, (0, 0))),
                }
            }
            None => {
                let outer = self.flags;
                self.set_flags(true);
                if (self.reader.skip("-") && !self.set_flags(false)) || !self.reader.skip(":") {
                    return Err(self
                        .reader
                        .error("unknown extension, or flags not at the start"));
                }
                let part = Part::either(self.body()?).inside("(?:");
                self.flags = outer;
                Ok(part)
            }
        }
    }

    fn capture(&mut self) -> Result<Part> {
        let index = self.groups.len();
        self.groups.push(None);
        let part = Part::either(self.body()?).inside("(");
        self.groups[index] = Some(part.width);
        Ok(part)
    }

    /// After `(?(`.
    fn conditional(&mut self) -> Result<Part> {
        let name = self.reader.until(')')?;
        let number = self.names.get(name).copied().or(name.parse().ok());
        let mut branches = self.body()?;
        let (Some(number @ 1..), ..=2) = (number, branches.len()) else {
            return Err(self
                .reader
                .error("a condition needs a group and at most two branches"));
        };
        branches.resize_with(2, Part::default);
        Ok(Part::either(branches).inside(&format!("(?({number})")))
    }

    /// Up to and including `)`.
    fn body(&mut self) -> Result<Vec<Part>> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(self
                .reader
                .error(&format!("more than {MAX_NESTING} nested groups")));
        }
        let branches = self.branches()?;
        self.depth -= 1;
        match self.reader.skip(")") {
            true => Ok(branches),
            false => Err(self.reader.error("missing ), unterminated subpattern")),
        }
    }
}
