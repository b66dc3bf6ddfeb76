//! Splits a host line as Python's `shlex` does. Unlike in a shell, `#` starts a comment even
//! within a word, and in double quotes a backslash escapes only `"` and itself.

use winvoke_yaml::Position;

use crate::Error;

pub(super) struct IniWord {
    pub(super) text: String,
    pub(super) position: Position,
}

/// Warns where Ansible's rules silently change what is probably a password or `DOMAIN\user`.
pub(super) fn split(
    line: &str,
    start: &Position,
    warnings: &mut Vec<String>,
) -> Result<Vec<IniWord>, Error> {
    let at = |offset| start.moved_to(start.line(), start.column() + offset);
    let mut words = Vec::new();
    let mut current: Option<IniWord> = None;
    let mut chars = line.chars().enumerate().peekable();
    while let Some((offset, c)) = chars.next() {
        if c == ' ' || c == '\t' {
            words.extend(current.take());
            continue;
        }
        if c == '#' {
            if let Some(word) = current.as_ref().filter(|word| word.text.contains('=')) {
                warnings.push(format!(
                    "{}: a # ends this value and starts a comment; put the value in quotes to keep it whole",
                    word.position
                ));
            }
            break;
        }
        let word = current.get_or_insert_with(|| IniWord {
            text: String::new(),
            position: at(offset),
        });
        match c {
            '\\' => {
                let (_, escaped) = chars.next().ok_or_else(|| {
                    let hint =
                        "put the value in single quotes; a host cannot continue on the next line";
                    Error::at(&at(offset), "the line ends with a backslash", hint)
                })?;
                let warning = || {
                    let advice = "a backslash outside quotes is dropped; put the value in single quotes to keep it";
                    format!("{}: {advice}", word.position)
                };
                if escaped.is_alphanumeric() && warnings.last() != Some(&warning()) {
                    warnings.push(warning());
                }
                word.text.push(escaped);
            }
            '\'' | '"' => loop {
                let (_, inner) = chars.next().ok_or_else(|| {
                    let hint = "close it, or put a value that holds a quote inside the other kind";
                    Error::at(&at(offset), "this quote is never closed", hint)
                })?;
                if inner == c {
                    break;
                }
                let escaped = chars
                    .next_if(|(_, next)| c == '"' && inner == '\\' && matches!(next, '"' | '\\'));
                word.text
                    .push(escaped.map_or(inner, |(_, escaped)| escaped));
            },
            _ => word.text.push(c),
        }
    }
    words.extend(current);
    Ok(words)
}
