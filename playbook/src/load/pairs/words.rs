//! Cuts an argument line into words, remembering the white space between them.

/// A word as typed, quotes included, and the surplus white space after it.
#[derive(Debug, Default)]
pub(super) struct PairWord {
    pub(super) text: String,
    pub(super) tail: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Backslash {
    /// Ansible's rule: it shields a quote, and alone it joins two lines.
    Special,
    /// PowerShell's rule.
    Literal,
}

pub(super) struct Words {
    pub(super) words: Vec<PairWord>,
    /// False if the last word has an open quote or template.
    pub(super) balanced: bool,
}

/// What keeps a word going across white space.
#[derive(Default)]
struct Enclosure {
    quote: Option<char>,
    template: bool,
}

impl Enclosure {
    fn is_open(&self) -> bool {
        self.quote.is_some() || self.template
    }

    fn advance(&mut self, previous: Option<char>, current: char, backslash: Backslash) {
        match (previous, current) {
            (Some('\\'), '"' | '\'') if backslash == Backslash::Special => {}
            (_, '"' | '\'') if self.quote.is_none() => self.quote = Some(current),
            _ if self.quote == Some(current) => self.quote = None,
            _ if self.quote.is_some() => {}
            (Some('{'), '{' | '%' | '#') => self.template = true,
            (Some('}' | '%' | '#'), '}') => self.template = false,
            _ => {}
        }
    }
}

pub(super) fn split(line: &str, backslash: Backslash) -> Words {
    let is_gap = |c: char| c == ' ' || c == '\n';
    let mut words: Vec<PairWord> = Vec::new();
    let mut enclosure = Enclosure::default();
    let mut joins_next_line = false;
    let mut chars = line.chars().peekable();

    while let Some(first) = chars.next() {
        let word_follows = chars.peek().is_some_and(|&next| !is_gap(next));
        match first {
            // `join` puts this one back.
            ' ' if word_follows => {}
            '\n' if joins_next_line => joins_next_line = false,
            '\\' if !word_follows && backslash == Backslash::Special => joins_next_line = true,
            ' ' | '\n' => match words.last_mut() {
                Some(word) => word.tail.push(first),
                None => words.push(PairWord {
                    text: String::new(),
                    tail: first.into(),
                }),
            },
            _ => {
                let mut text = String::from(first);
                let mut previous = first;
                enclosure.advance(None, first, backslash);
                while let Some(next) = chars.next_if(|&c| enclosure.is_open() || !is_gap(c)) {
                    enclosure.advance(Some(previous), next, backslash);
                    previous = next;
                    if next == '\n' && joins_next_line {
                        joins_next_line = false;
                    } else {
                        text.push(next);
                    }
                }
                words.push(PairWord {
                    text,
                    tail: String::new(),
                });
            }
        }
    }
    Words {
        words,
        balanced: !enclosure.is_open(),
    }
}

/// Puts words, each with its tail, back into one text.
pub(super) fn join(words: &[String]) -> String {
    let mut text = String::new();
    for word in words {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push(' ');
        }
        text.push_str(word);
    }
    text
}
