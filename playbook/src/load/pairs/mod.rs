//! Reads `key=value` lines and free-form commands.

mod escapes;
mod words;

use winvoke_conventions::python::{inside_quotes, is_space};

use self::escapes::Decoded;
use self::words::{Backslash, PairWord};

/// The only `key=value` words that are options when they stand in a free-form command.
const COMMAND_OPTIONS: [&str; 8] = [
    "chdir",
    "creates",
    "executable",
    "removes",
    "stdin",
    "stdin_add_newline",
    "strip_empty_ends",
    "warn",
];

#[derive(Debug, Default)]
pub struct Pairs {
    pub pairs: Vec<(String, String)>,
    /// Whatever was not a pair.
    pub free_form: Option<String>,
    pub warnings: Vec<String>,
}

/// These never hold a value, which may be a secret.
#[derive(Debug, PartialEq)]
pub enum PairsError {
    Unbalanced,
    InvalidEscape(String),
}

/// Reads a line in which every `key=value` word is a pair.
pub fn parse_pairs(line: &str) -> Result<Pairs, PairsError> {
    let split = words::split(line, Backslash::Special);
    if !split.balanced {
        return Err(PairsError::Unbalanced);
    }
    collect(&split.words, |_| true, Backslash::Special)
}

/// Reads a command, lifting options such as `chdir=` out of it.
pub fn parse_command(line: &str) -> Result<Pairs, PairsError> {
    let is_option = |key: &str| COMMAND_OPTIONS.contains(&key);
    let split = words::split(line, Backslash::Special);
    if split.balanced {
        return collect(&split.words, is_option, Backslash::Special);
    }

    // Ansible gives up here, but `"C:\Windows\"` and `# it's` are good PowerShell.
    let split = words::split(line, Backslash::Literal);
    let sets_option = |text: &str| text.split_once('=').is_some_and(|(key, _)| is_option(key));
    let open_word = split.words.last().filter(|_| !split.balanced);
    let may_hide_option =
        open_word.is_some_and(|word| word.text.split([' ', '\n']).any(sets_option));
    // Options are decoded, so `chdir="C:\"` would lose its backslash.
    let would_mangle_option = split.words.iter().any(|PairWord { text, .. }| {
        sets_option(text) && (text.contains("\\\"") || text.contains("\\'"))
    });
    if may_hide_option || would_mangle_option {
        return Err(PairsError::Unbalanced);
    }
    let mut parsed = collect(&split.words, is_option, Backslash::Literal)?;
    if parsed.pairs.is_empty() {
        parsed.free_form = Some(line.to_owned());
    }
    Ok(parsed)
}

/// Cuts off a module's name, which may be a template with spaces in it.
pub(super) fn first_word(line: &str) -> (&str, &str) {
    let words = words::split(line, Backslash::Literal).words;
    let length = words.first().map_or(0, |word| word.text.len());
    let (first, rest) = line.split_at_checked(length).unwrap_or((line, ""));
    (first, rest.trim_start())
}

fn collect(
    words: &[PairWord],
    is_pair: impl Fn(&str) -> bool,
    backslash: Backslash,
) -> Result<Pairs, PairsError> {
    let mut parsed = Pairs::default();
    let mut loose = Vec::new();
    for word in words {
        let typed = format!("{}{}", word.text, word.tail);
        let decoded = escapes::decode(&typed);
        match split_pair(&decoded.text) {
            Some((key, value)) if is_pair(key) => {
                require_valid(&decoded)?;
                let key = key.trim_matches(is_space);
                parsed.warnings.extend(path_warning(key, &typed, &decoded));
                parsed.pairs.push((
                    key.to_owned(),
                    unquote(value.trim_matches(is_space)).to_owned(),
                ));
            }
            None if decoded.text.contains('=') && backslash == Backslash::Special => {
                require_valid(&decoded)?;
                if let Some(escape) = decoded.first_surprise {
                    parsed
                        .warnings
                        .push(escape_warning("a word with \\=", escape));
                }
                loose.push(decoded.text.replace("\\=", "="));
            }
            _ => loose.push(typed),
        }
    }
    parsed.free_form = (!loose.is_empty()).then(|| words::join(&loose));
    Ok(parsed)
}

fn require_valid(decoded: &Decoded) -> Result<(), PairsError> {
    decoded.first_invalid.map_or(Ok(()), |escape| {
        Err(PairsError::InvalidEscape(escape.into()))
    })
}

/// Splits at the first `=` that is neither first nor after a backslash.
fn split_pair(word: &str) -> Option<(&str, &str)> {
    word.match_indices('=')
        .map(|(at, _)| (&word[..at], &word[at + 1..]))
        .find(|(key, _)| !key.is_empty() && !key.ends_with('\\'))
}

fn unquote(value: &str) -> &str {
    inside_quotes(value)
        .filter(|inside| !inside.ends_with('\\'))
        .unwrap_or(value)
}

/// Warns if decoding has changed what looks like a Windows path.
fn path_warning(key: &str, typed: &str, decoded: &Decoded) -> Option<String> {
    const PATH_KEYS: [&str; 7] = [
        "path",
        "src",
        "dest",
        "dir",
        "creates",
        "removes",
        "executable",
    ];
    let value = typed.split_once('=')?.1.trim_start_matches(['"', '\'']);
    let is_path_key = PATH_KEYS.iter().any(|suffix| key.ends_with(suffix));
    let place = format!("the value of '{key}'");

    let after_unc_prefix = value
        .strip_prefix("\\\\")
        .filter(|rest| !rest.starts_with('\\'));
    if after_unc_prefix.is_some_and(|rest| is_path_key || rest.contains('\\')) {
        return Some(escape_warning(&place, "\\\\"));
    }
    let has_drive = value.get(1..3) == Some(":\\");
    let is_path = is_path_key || has_drive || value.contains("%\\") || decoded.has_plain_backslash;
    decoded
        .first_surprise
        .filter(|_| is_path)
        .map(|escape| escape_warning(&place, escape))
}

fn escape_warning(place: &str, escape: &str) -> String {
    format!(
        "In {place}, {escape} was read as an escape sequence, as Ansible reads it. \
         For a Windows path, double each backslash."
    )
}
