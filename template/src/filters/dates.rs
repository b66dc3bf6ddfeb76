//! The filters for dates and times.

use jiff::tz::Offset;

use crate::call::{Filter, PluginCall};
use crate::python::{dates, parse_float};
use crate::{Error, Result, Value};

pub(super) fn find(name: &str) -> Option<Filter> {
    Some(match name {
        "strftime" => strftime,
        "to_datetime" => to_datetime,
        _ => return None,
    })
}

fn strftime(format: &Value, call: &mut PluginCall<'_>) -> Result {
    let [second, utc] = call
        .bind(["second", "utc"], 0)?
        .map(Option::unwrap_or_default);
    let seconds = match &second {
        Value::None => None,
        Value::Str(text) => Some(parse_float(text).ok_or_else(|| {
            Error::new("Invalid value for epoch value: 'second' is not a number")
        })?),
        number => Some(number.need_float()?),
    };
    let moment = dates::from_epoch(seconds, utc.is_true()?.then_some(Offset::UTC))?;
    Ok(moment.strftime(format.need_str()?)?.into())
}

fn to_datetime(text: &Value, call: &mut PluginCall<'_>) -> Result {
    let [format] = call.bind(["format"], 0)?;
    let format = format
        .as_ref()
        .map_or(Ok("%Y-%m-%d %H:%M:%S"), Value::need_str)?;
    dates::strptime(text.need_str()?, format)
}
