//! Numbers in a row, as strings.

use std::sync::LazyLock;

use regex::Regex;
use winvoke_conventions::pattern;

use super::options::LookupOptions;
use crate::call::PluginCall;
use crate::engine::check_size;
use crate::{Error, Result, Value, python};

const OPTIONS: [&str; 5] = ["start", "end", "count", "stride", "format"];

static SHORT_FORM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?-u)^(?:(?<start>\d+)-)?(?<end>\d+)(?:/(?<stride>\d+))?(?u::(?<format>.+))?$")
});

pub(super) fn sequence(call: &mut PluginCall<'_>) -> Result<Vec<Value>> {
    if call.positional.is_empty() && !call.named.is_empty() {
        return generate(&LookupOptions::of(call));
    }
    let mut items = Vec::new();
    for term in &call.positional {
        let (term, mut options) = (term.need_str()?, LookupOptions::of(call));
        if let Some(parts) = SHORT_FORM.captures(term) {
            let given = |name: &str| Some((name.to_owned(), parts.name(name)?.as_str().into()));
            options.0.extend(OPTIONS.into_iter().filter_map(given));
        } else if !options.take_from(term, &OPTIONS)?.is_empty() {
            return Err(Error::new(
                "a term must be [start-]end[/stride][:format], or name=value pairs",
            ));
        }
        items.extend(generate(&options)?);
    }
    Ok(items)
}

fn generate(options: &LookupOptions) -> Result<Vec<Value>> {
    let start = options.integer("start")?.unwrap_or(1);
    let stride = options.integer("stride")?.unwrap_or(1);
    let count = match (options.integer("count")?, options.integer("end")?) {
        (Some(_), Some(_)) | (None, None) => {
            return Err(Error::new("it needs either count or end"));
        }
        _ if stride == 0 => 0,
        (Some(count), _) if count < 0 => return Err(Error::new("count cannot be negative")),
        // Ansible overshoots when it counts down.
        (Some(count @ 1..), _) if stride < 0 => count + 1 + i128::from(stride == -1),
        (Some(count), _) => count,
        (_, Some(end)) if (end - start).signum() == -stride.signum() => {
            return Err(Error::new(
                "stride must be negative to count backwards, and only then",
            ));
        }
        (_, Some(end)) => (end - start) / stride + 1,
    };
    let format = options.text_or("format", "%d")?;
    check_size(count as u128 * size_of::<Value>() as u128)?;
    (0..count)
        .map(|index| Ok(python::percent(&format, &Value::Int(start + index * stride))?.into()))
        .collect()
}
