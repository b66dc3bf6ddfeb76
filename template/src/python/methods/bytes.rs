//! The methods of `bytes`. Most are those of `str`, on text that stands in for the bytes.

use super::{Bound, str_or, strings};
use crate::call::PluginCall;
use crate::python::decode;
use crate::{Result, Value};

const LIKE_STRINGS: &str = "capitalize center count endswith expandtabs find index isalnum isalpha \
    isdigit islower isspace istitle isupper join ljust lower lstrip partition removeprefix \
    removesuffix replace rfind rindex rjust rpartition rsplit rstrip split splitlines startswith \
    strip swapcase title upper zfill";

pub(super) fn find<'a>(bytes: &'a [u8], name: &'a str) -> Option<Bound<'a>> {
    Some(match name {
        "decode" => Box::new(|call| {
            let [encoding, errors] = call.bind(["encoding", "errors"], 0)?;
            let encoding = str_or(encoding.as_ref(), "utf-8")?;
            decode(bytes, encoding, str_or(errors.as_ref(), "strict")?).map(Value::from)
        }),
        "hex" => Box::new(|call| hex(bytes, call)),
        "isascii" => Box::new(|call| super::plain(call, bytes.is_ascii())),
        _ if LIKE_STRINGS.split(' ').any(|known| known == name) => {
            let method = strings::find(name)?;
            Box::new(move |call| {
                for argument in call.positional.iter_mut().chain(call.named.values_mut()) {
                    *argument = with_members(argument, &to_stand_in)?;
                }
                with_members(&method(&stand_in(bytes), call)?, &from_stand_in)
            })
        }
        _ => return None,
    })
}

fn hex(bytes: &[u8], call: &mut PluginCall<'_>) -> Result {
    let [separator] = call.bind(["sep"], 0)?;
    let pairs = Vec::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
    match str_or(separator.as_ref(), "")? {
        separator if separator.len() <= 1 => Ok(pairs.join(separator).into()),
        _ => Err(crate::Error::new("the separator must be one character")),
    }
}

/// Bytes that only Unicode gives a case or a class become private-use characters, which have none.
fn stand_in(bytes: &[u8]) -> String {
    let convert = |&byte: &u8| match byte {
        0x1c..=0x1f | 0x80.. => char::from_u32(0xe000 + u32::from(byte)),
        _ => Some(byte.into()),
    };
    bytes.iter().filter_map(convert).collect()
}

fn to_stand_in(value: &Value) -> Result {
    match value {
        Value::Bytes(bytes) => Ok(stand_in(bytes).into()),
        Value::Str(_) => Err(value.unexpected("bytes")),
        other => Ok(other.clone()),
    }
}

fn from_stand_in(value: &Value) -> Result {
    Ok(match value {
        Value::Str(text) => Value::Bytes(text.chars().map(|one| one as u8).collect()),
        other => other.clone(),
    })
}

fn with_members(value: &Value, convert: &dyn Fn(&Value) -> Result) -> Result {
    match value {
        Value::List(list) => list.get().iter().map(convert).collect(),
        Value::Tuple(items) => items
            .iter()
            .map(convert)
            .collect::<Result<_>>()
            .map(Value::Tuple),
        other => convert(other),
    }
}
