//! Finds `NAME = 'text'` in Python source, without running it.

use std::sync::LazyLock;

use regex::Regex;
use winvoke_conventions::pattern;
use winvoke_conventions::python::unescape;

use crate::Error;

/// Comments and every string, so that nothing inside them is taken for an assignment.
static COMMENT_OR_STRING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?s)#[^\n]*",
        r#"|'''(?:\\.|[^\\])*?'''|"""(?:\\.|[^\\])*?""""#,
        r#"|'(?:\\.|[^\\'\n])*'|"(?:\\.|[^\\"\n])*""#,
    ))
});

pub(super) struct PythonLiteral {
    pub(super) text: String,
    /// Where its opening quote is, from 1.
    pub(super) line: usize,
}

pub(super) fn assigned(
    source: &str,
    name: &str,
    origin: &str,
) -> Result<Option<PythonLiteral>, Error> {
    let mut code_start = 0;
    for token in COMMENT_OR_STRING.find_iter(source) {
        let code = &source[code_start..token.start()];
        code_start = token.end();
        let statement = code.rsplit('\n').next().unwrap_or(code);
        let Some((target, prefix)) = statement.split_once('=') else {
            continue;
        };
        if target.split(':').next().map(str::trim) != Some(name) {
            continue;
        }

        let line = source[..token.start()].matches('\n').count() + 1;
        let prefix = prefix.trim().to_ascii_lowercase();
        let after = source[token.end()..].lines().next().unwrap_or("").trim();
        let text = unquote(token.as_str())
            .filter(|_| ["", "r", "u"].contains(&prefix.as_str()))
            .filter(|_| after.is_empty() || after.starts_with('#'))
            .and_then(|body| match prefix.as_str() {
                "r" => Some(body.to_owned()),
                _ => unescape(body, String::from),
            })
            .ok_or_else(|| {
                Error::module(
                    format!("{origin}:{line}: {name} is not one plain string"),
                    format!("write it as {name} = r'''...''', since winvoke does not run Python"),
                )
            })?;
        return Ok(Some(PythonLiteral { text, line }));
    }
    Ok(None)
}

fn unquote(token: &str) -> Option<&str> {
    ["'''", r#"""""#, "'", "\""]
        .into_iter()
        .find_map(|quote| token.strip_prefix(quote)?.strip_suffix(quote))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(source: &str) -> Option<String> {
        let literal = assigned(source, "DOC", "m.py").unwrap();
        literal.map(|literal| literal.text)
    }

    #[test]
    fn escapes_are_decoded_unless_the_string_is_raw() {
        let body = "C:\\\\a\\d\\x41\\u00e9\\101\\'\\\nz";
        assert_eq!(
            text(&format!("DOC = '''{body}'''")).unwrap(),
            "C:\\a\\dAéA'z"
        );
        assert_eq!(
            text(&format!("  DOC: str = R'''{body}''' # it's")).unwrap(),
            body
        );
    }

    #[test]
    fn comments_strings_and_other_names_are_not_assignments() {
        let source = "# DOC = 'a'\nX = \"\"\"\nDOC = 'b'\n\"\"\"\nMY_DOC = 'c'\n";
        assert_eq!(text(source), None);
        assert_eq!(text(&format!("{source}DOC='d'")).unwrap(), "d");
    }

    #[test]
    fn an_expression_is_refused_with_its_line() {
        for value in ["'a' + b", "f'{a}'", "b + 'a'", "'''never closed"] {
            let error = assigned(&format!("\nDOC = {value}"), "DOC", "m.py").err();
            assert!(error.unwrap().to_string().starts_with("m.py:2: DOC"));
        }
    }
}
