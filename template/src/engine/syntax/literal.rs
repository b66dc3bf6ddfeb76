//! Escapes in Jinja's string literals.

/// `None` if an escape is malformed. After an unknown one, Jinja spells out what is not ASCII.
pub(super) fn unescape(typed: &str) -> Option<String> {
    winvoke_conventions::python::unescape(typed, |letter| match u32::from(letter) {
        ..0x80 => letter.into(),
        code @ ..0x100 => format!("x{code:02x}"),
        code @ ..0x10000 => format!("u{code:04x}"),
        code => format!("U{code:08x}"),
    })
}
