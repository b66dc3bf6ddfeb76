//! Ansible's filters for text, paths and secrets.

mod base64;
mod comment;
mod controller;
mod digests;
mod password;
mod paths;
mod quote;
pub(crate) mod url;
mod vault;

use winvoke_conventions::paths::expand_home_text;

use crate::call::{Filter, PluginCall};
use crate::{Result, Value, python};

/// A filter without options, from a function of one string.
macro_rules! of_text {
    ($function:expr) => {
        |input, call| {
            call.need([])?;
            Ok($function(input.need_str()?).into())
        }
    };
}

pub(super) fn find(name: &str) -> Option<Filter> {
    Some(match name {
        "ansible.windows.quote" => quote::windows,
        "b64decode" => base64::decode,
        "b64encode" => base64::encode,
        "basename" => of_text!(paths::basename),
        "checksum" | "sha1" => digests::only::<sha1::Sha1>,
        "comment" => comment::comment,
        "commonpath" => paths::commonpath,
        "dirname" => of_text!(paths::dirname),
        "expanduser" => of_text!(expand_home_text),
        "expandvars" => of_text!(controller::expandvars),
        "fileglob" => controller::fileglob,
        "hash" => digests::hash,
        "md5" => digests::only::<md5::Md5>,
        "normpath" => of_text!(paths::normpath),
        "password_hash" => password::password_hash,
        "path_join" => paths::path_join,
        "quote" => quote::posix,
        "realpath" => controller::realpath,
        "relpath" => paths::relpath,
        "split" => split,
        "splitext" => |input, call| pair(paths::splitext(input.need_str()?), call),
        "to_uuid" => digests::to_uuid,
        "unvault" => vault::unvault,
        "urldecode" => url::urldecode,
        "urlsplit" => url::urlsplit,
        "vault" => vault::vault,
        "win_basename" => of_text!(paths::win_basename),
        "win_dirname" => of_text!(paths::win_dirname),
        "win_splitdrive" => |input, call| pair(paths::win_splitdrive(input.need_str()?), call),
        _ => return None,
    })
}

fn split(input: &Value, call: &mut PluginCall<'_>) -> Result {
    input.need_str()?;
    python::call_method(input, "split", call).unwrap_or_else(|| Err(input.unexpected("a string")))
}

fn pair((left, right): (&str, &str), call: &mut PluginCall<'_>) -> Result {
    call.need([])?;
    Ok(Value::pair(left.into(), right.into()))
}

/// Bytes as they are, and anything else as its text in UTF-8.
fn to_bytes(value: &Value) -> Result<Vec<u8>> {
    match value {
        Value::Bytes(bytes) => Ok(bytes.to_vec()),
        other => Ok(winvoke_yaml::stray::to_bytes(&other.to_text()?).into()),
    }
}

fn to_text(value: &Value) -> Result<String> {
    match value {
        Value::Bytes(bytes) => Ok(String::from_utf8_lossy(bytes).into_owned()),
        other => other.to_text(),
    }
}
