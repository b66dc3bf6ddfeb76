//! `str` and `repr`.

use winvoke_conventions::python::float_text;

use super::deeper;
use super::unicode::is_printable;
use crate::engine::check_size;
use crate::{Error, Result, Value};

/// `str(value)`.
pub(crate) fn to_text(value: &Value) -> Result<String> {
    match value {
        Value::Str(text) => Ok(text.to_string()),
        Value::Object(object) => Ok(object.to_text()),
        other => repr(other),
    }
}

/// `repr(value)`.
pub(crate) fn repr(value: &Value) -> Result<String> {
    let mut text = String::new();
    write(&mut text, value, 0)?;
    Ok(text)
}

/// `ascii(value)`.
pub(super) fn ascii(value: &Value) -> Result<String> {
    let mut text = String::new();
    for one in repr(value)?.chars() {
        match one.is_ascii() {
            true => text.push(one),
            false => text.push_str(&escape(one)),
        }
    }
    Ok(text)
}

fn write(out: &mut String, value: &Value, depth: usize) -> Result<()> {
    match value {
        Value::None => out.push_str("None"),
        Value::Bool(flag) => out.push_str(if *flag { "True" } else { "False" }),
        Value::Int(number) => out.push_str(&number.to_string()),
        Value::Float(number) => out.push_str(&float_text(*number)),
        Value::Str(text) => quote(out, text, is_printable),
        Value::Bytes(bytes) => {
            out.push('b');
            let text = String::from_iter(bytes.iter().copied().map(char::from));
            quote(out, &text, |one| (' '..='~').contains(&one));
        }
        Value::List(list) => write_items(out, "[", &list.get(), "]", depth)?,
        Value::Tuple(items) => {
            let close = if items.len() == 1 { ",)" } else { ")" };
            write_items(out, "(", items, close, depth)?;
        }
        Value::Dict(dict) => {
            let depth = deeper(depth)?;
            out.push('{');
            for (index, (key, item)) in dict.get().iter().enumerate() {
                out.push_str(if index == 0 { "" } else { ", " });
                write(out, key, depth)?;
                out.push_str(": ");
                write(out, item, depth)?;
                check_size(out.len() as u128)?;
            }
            out.push('}');
        }
        Value::Marker(error) => return Err(error.clone()),
        Value::Omit => out.push_str("<<Omit>>"),
        Value::Object(object) => out.push_str(&object.repr()),
        Value::Vault(_) | Value::Scope(_) => {
            return Err(Error::new("an unresolved value cannot become text"));
        }
    }
    Ok(())
}

fn write_items(
    out: &mut String,
    open: &str,
    items: &[Value],
    close: &str,
    depth: usize,
) -> Result<()> {
    let depth = deeper(depth)?;
    out.push_str(open);
    for (index, item) in items.iter().enumerate() {
        out.push_str(if index == 0 { "" } else { ", " });
        write(out, item, depth)?;
        check_size(out.len() as u128)?;
    }
    out.push_str(close);
    Ok(())
}

fn quote(out: &mut String, text: &str, is_plain: fn(char) -> bool) {
    let prefers_double = text.contains('\'') && !text.contains('"');
    let mark = if prefers_double { '"' } else { '\'' };
    out.push(mark);
    for one in text.chars() {
        match one {
            '\t' | '\n' | '\r' | '\\' => out.extend(one.escape_default()),
            _ if one == mark => out.extend(['\\', mark]),
            _ if is_plain(one) => out.push(one),
            _ => out.push_str(&escape(one)),
        }
    }
    out.push(mark);
}

pub(super) fn escape(one: char) -> String {
    match u32::from(one) {
        code @ ..0x100 => format!("\\x{code:02x}"),
        code @ ..0x1_0000 => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    }
}
