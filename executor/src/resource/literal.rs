//! Reads a constant of PowerShell, so that a declaration needs no host and runs no code.

use serde_json::{Map, Value};

const MAX_DEPTH: usize = 8;
/// PowerShell takes a word processor's quotes for its own.
const SINGLE: [char; 5] = ['\'', '‘', '’', '‚', '‛'];
const DOUBLE: [char; 4] = ['"', '“', '”', '„'];
const CONSTANTS: &str = "write only quoted text, numbers, $true, $false, @(...) and @{...}: the declaration is read, not run";

/// A mistake, at a byte of the file.
#[derive(Debug)]
pub(super) struct Mistake {
    pub(super) at: usize,
    pub(super) cause: String,
    pub(super) hint: String,
}

pub(super) type Result<T> = std::result::Result<T, Mistake>;

#[derive(Debug)]
pub(super) struct Literal {
    pub(super) at: usize,
    pub(super) form: Form,
}

#[derive(Debug)]
pub(super) enum Form {
    Scalar(Value),
    List(Vec<Literal>),
    Table(Vec<(String, Literal)>),
}

pub(super) fn mistake(at: usize, cause: impl Into<String>, hint: impl Into<String>) -> Mistake {
    let (cause, hint) = (cause.into(), hint.into());
    Mistake { at, cause, hint }
}

impl Literal {
    /// The value that starts at the byte `at`.
    pub(super) fn read(text: &str, at: usize) -> Result<Self> {
        let mut reader = LiteralReader { text, at };
        let value = reader.values(0)?;
        reader.end_of_entry()?;
        Ok(value)
    }

    pub(super) fn to_json(&self) -> Value {
        match &self.form {
            Form::Scalar(value) => value.clone(),
            Form::List(items) => items.iter().map(Self::to_json).collect(),
            Form::Table(entries) => {
                let entries = entries.iter().map(|(key, it)| (key.clone(), it.to_json()));
                Map::from_iter(entries).into()
            }
        }
    }
}

struct LiteralReader<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> LiteralReader<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn take(&mut self, word: &str) -> bool {
        let start = self.rest().get(..word.len());
        let found = start.is_some_and(|start| start.eq_ignore_ascii_case(word));
        self.at += if found { word.len() } else { 0 };
        found
    }

    fn take_while(&mut self, accepts: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|it| !accepts(it)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn next(&mut self) -> Option<char> {
        let character = self.rest().chars().next()?;
        self.at += character.len_utf8();
        Some(character)
    }

    /// Passes spaces and comments, and the characters in `also`.
    fn skip(&mut self, also: &str) {
        loop {
            self.take_while(|it| (it.is_whitespace() && !"\r\n".contains(it)) || also.contains(it));
            if self.take("<#") {
                let rest = self.rest();
                self.at += rest.find("#>").map_or(rest.len(), |end| end + 2);
            } else if self.take("#") {
                self.take_while(|it| !"\r\n".contains(it));
            } else if !(self.take("`\r\n") || self.take("`\n")) {
                return;
            }
        }
    }

    fn end_of_entry(&mut self) -> Result<()> {
        self.skip("");
        match self.rest().chars().next() {
            None | Some('\r' | '\n' | ';' | '}' | ')') => Ok(()),
            Some(_) => Err(mistake(
                self.at,
                "a value goes on after its end",
                format!("separate entries with `;` or a new line, and {CONSTANTS}"),
            )),
        }
    }

    /// One value, or several with commas.
    fn values(&mut self, depth: usize) -> Result<Literal> {
        let first = self.value(depth)?;
        self.skip("");
        if !self.rest().starts_with(',') {
            return Ok(first);
        }
        let (at, mut items) = (first.at, vec![first]);
        while self.take(",") {
            items.push(self.value(depth)?);
            self.skip("");
        }
        let form = Form::List(items);
        Ok(Literal { at, form })
    }

    fn value(&mut self, depth: usize) -> Result<Literal> {
        self.skip("\r\n");
        let at = self.at;
        if depth > MAX_DEPTH {
            let cause = format!("the declaration is nested more than {MAX_DEPTH} deep");
            return Err(mistake(at, cause, "look for a missing `}`"));
        }
        if self.take("[ordered]") {
            self.skip("");
        }
        let form = if self.take("@{") {
            Form::Table(self.table(at, depth + 1)?)
        } else if self.take("@(") {
            Form::List(self.list(depth + 1)?)
        } else if let Some(text) = self.text()? {
            Form::Scalar(text.into())
        } else {
            let word = self.take_while(|it| it.is_alphanumeric() || "$.+-_".contains(it));
            Form::Scalar(match word.to_lowercase().as_str() {
                "$true" => true.into(),
                "$false" => false.into(),
                "$null" => Value::Null,
                number => Value::Number(
                    (number.parse())
                        .map_err(|_| mistake(at, "this is not a constant", CONSTANTS))?,
                ),
            })
        };
        Ok(Literal { at, form })
    }

    fn table(&mut self, start: usize, depth: usize) -> Result<Vec<(String, Literal)>> {
        let mut entries = Vec::new();
        let mut seen = std::collections::HashSet::new();
        loop {
            self.skip("\r\n;");
            if self.take("}") {
                return Ok(entries);
            }
            let at = self.at;
            let bare = |it: char| it.is_alphanumeric() || it == '_';
            let key = (self.text()?).unwrap_or_else(|| self.take_while(bare).to_owned());
            self.skip("");
            if key.is_empty() || !self.take("=") {
                let at = if self.rest().is_empty() { start } else { at };
                let hint = "write `Name = value`, and close each `@{` with `}`";
                return Err(mistake(at, "expected an entry or `}`", hint));
            }
            if !seen.insert(key.to_lowercase()) {
                return Err(mistake(at, format!("'{key}' is given twice"), "remove one"));
            }
            entries.push((key, self.values(depth)?));
            self.end_of_entry()?;
        }
    }

    fn list(&mut self, depth: usize) -> Result<Vec<Literal>> {
        let mut items = Vec::new();
        loop {
            self.skip("\r\n;");
            if self.take(")") {
                return Ok(items);
            }
            let line = self.values(depth)?;
            self.end_of_entry()?;
            match line.form {
                Form::List(several) => items.extend(several),
                _ => items.push(line),
            }
        }
    }

    /// Quoted text, if that comes next.
    fn text(&mut self) -> Result<Option<String>> {
        let start = self.at;
        let open = || mistake(start, "this text has no end", "close its quote");
        if self.take("@'") {
            let (inside, _) = self.rest().split_once("\n'@").ok_or_else(open)?;
            self.at += inside.len() + 3;
            let inside = inside.split_once('\n').map_or("", |(_, lines)| lines);
            return Ok(Some(inside.strip_suffix('\r').unwrap_or(inside).into()));
        }
        let all = [&SINGLE[..], &DOUBLE[..]];
        let Some(quotes) = all.into_iter().find(|it| self.rest().starts_with(*it)) else {
            return Ok(None);
        };
        self.next();
        let mut text = String::new();
        loop {
            let at = self.at;
            text.push(match self.next().ok_or_else(open)? {
                '$' | '`' if quotes == DOUBLE => {
                    let cause = "`$` and backticks in double quotes are not constant";
                    return Err(mistake(at, cause, "use single quotes"));
                }
                quote if !quotes.contains(&quote) => quote,
                _ if self.rest().starts_with(quotes) => self.next().ok_or_else(open)?,
                _ => return Ok(Some(text)),
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn reads_the_forms_that_people_write() {
        let text = "[Ordered] @{ # c\r\n a = ‘it’’s’; 'b c' = 1,\r\n -2.5 <# x\n #>\n\
            c = @(\n'x', \"y\"\"\"\n$TRUE\n); d = `\n @{}; e = @'\r\nl1\r\n'@\r\n} # end";
        assert_eq!(
            Literal::read(text, 0).unwrap().to_json(),
            json!({"a": "it’s", "b c": [1, -2.5], "c": ["x", "y\"", true], "d": {}, "e": "l1"})
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(10), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn quoted_text_reads_back(text in "[a'‘’\"$`#{}\\n ]{0,12}") {
            let doubled = text.chars().flat_map(|it| vec![it; 1 + usize::from(SINGLE.contains(&it))]);
            let source = format!("@{{ k = '{}' }}", String::from_iter(doubled));
            prop_assert_eq!(Literal::read(&source, 0).unwrap().to_json(), json!({"k": text}));
        }

        #[test]
        fn a_mistake_lies_within_the_text(text in r#"(@\{|@\(|@'|'@|<#|#>|[a=1,;'"é`#})\n ]){0,24}"#) {
            if let Err(mistake) = Literal::read(&text, 0) {
                prop_assert!(text.is_char_boundary(mistake.at));
            }
        }
    }
}
