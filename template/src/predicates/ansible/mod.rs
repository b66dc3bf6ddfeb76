//! Ansible's own tests.

mod files;
mod results;
mod values;
mod version;

use std::path::Path;

use crate::call::{PluginCall, Predicate};
use crate::{Result, Value, python};

pub(super) fn find(name: &str) -> Option<Predicate> {
    Some(match name {
        "changed" | "change" => results::changed,
        "failed" | "failure" => |input, call| results::has(input, call, "failed"),
        "succeeded" | "success" | "successful" => {
            |input, call| Ok(!results::has(input, call, "failed")?)
        }
        "skipped" | "skip" => |input, call| results::has(input, call, "skipped"),
        "unreachable" => |input, call| results::has(input, call, "unreachable"),
        "reachable" => |input, call| Ok(!results::has(input, call, "unreachable")?),
        "started" => |input, call| results::reached(input, call, "started"),
        "finished" => |input, call| results::reached(input, call, "finished"),
        "timedout" => results::timedout,

        "abs" | "is_abs" => |input, call| files::check(input, call, Path::has_root),
        "directory" | "is_dir" => |input, call| files::check(input, call, Path::is_dir),
        "exists" => |input, call| files::check(input, call, Path::exists),
        "file" | "is_file" => |input, call| files::check(input, call, Path::is_file),
        "link" | "is_link" => |input, call| files::check(input, call, Path::is_symlink),
        "link_exists" => {
            |input, call| files::check(input, call, |path| path.symlink_metadata().is_ok())
        }
        "mount" | "is_mount" => |input, call| files::check(input, call, files::is_mount),
        "same_file" | "is_same_file" => files::same_file,
        "vaulted_file" => files::vaulted_file,

        "all" => |input, call| Ok(!values::has_item(input, call, false)?),
        "any" => |input, call| values::has_item(input, call, true),
        "contains" => |input, call| python::contains(input, &call.need(["value"])?[0]),
        "subset" | "issubset" => |input, call| values::is_subset(input, &call.need(["b"])?[0]),
        "superset" | "issuperset" => |input, call| values::is_subset(&call.need(["b"])?[0], input),
        "truthy" => values::truthy,
        "falsy" => |input, call| Ok(!values::truthy(input, call)?),
        "nan" | "isnan" => |input, call| {
            call.need([])?;
            Ok(input.as_float().is_some_and(f64::is_nan))
        },
        "uri" => values::uri,
        "url" => values::url,
        "urn" => values::urn,
        "vault_encrypted" => vault_encrypted,
        "version" | "version_compare" => version::version,
        _ => return None,
    })
}

fn vault_encrypted(input: &Value, call: &mut PluginCall<'_>) -> Result<bool> {
    call.need([])?;
    Ok(matches!(input.defined()?, Value::Str(text) if text.notes().ciphertext.is_some()))
}
