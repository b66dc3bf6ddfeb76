//! Tests of truth, sets and addresses.

use indexmap::IndexSet;

use crate::call::PluginCall;
use crate::filters::Url;
use crate::{Result, Value, python};

pub(super) fn truthy(input: &Value, call: &mut PluginCall<'_>) -> Result<bool> {
    let [convert] = call.bind(["convert_bool"], 0)?;
    let says_no = |text: &str| {
        matches!(
            &*text.trim().to_lowercase(),
            "n" | "no" | "off" | "0" | "false" | "f"
        )
    };
    if convert.unwrap_or_default().is_true()? && input.as_str().is_some_and(says_no) {
        return Ok(false);
    }
    input.is_true()
}

/// Whether an item's truth is `wanted`. Later items may be undefined.
pub(super) fn has_item(input: &Value, call: &mut PluginCall<'_>, wanted: bool) -> Result<bool> {
    call.need([])?;
    for item in input.iterate()?.iter() {
        if item.is_true()? == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(super) fn is_subset(part: &Value, whole: &Value) -> Result<bool> {
    let set = |value: &Value| -> Result<IndexSet<Value>> {
        value
            .iterate()?
            .iter()
            .map(|item| item.hashable().cloned())
            .collect()
    };
    Ok(set(part)?.is_subset(&set(whole)?))
}

/// As in Ansible, nearly any string is a URI.
pub(super) fn uri(input: &Value, call: &mut PluginCall<'_>) -> Result<bool> {
    Ok(with_scheme(input, call)?.is_some())
}

pub(super) fn url(input: &Value, call: &mut PluginCall<'_>) -> Result<bool> {
    Ok(with_scheme(input, call)?.is_some_and(|url| !url.netloc.is_empty() || url.scheme == "file"))
}

pub(super) fn urn(input: &Value, call: &mut PluginCall<'_>) -> Result<bool> {
    call.need([])?;
    Ok(parse(input)?.is_some_and(|url| url.scheme == "urn"))
}

fn parse(input: &Value) -> Result<Option<Url>> {
    let text = if input.is_true()? {
        input.as_str()
    } else {
        Some("")
    };
    Ok(text.and_then(|text| Url::split(text).ok()))
}

fn with_scheme(input: &Value, call: &mut PluginCall<'_>) -> Result<Option<Url>> {
    let schemes = call.bind(["schemes"], 0)?[0].take().unwrap_or_default();
    let takes_any = !schemes.is_true()?;
    let is_listed = |url: &Url| python::contains(&schemes, &url.scheme.as_str().into());
    Ok(parse(input)?.filter(|url| takes_any || is_listed(url).unwrap_or(false)))
}
