//! The methods of dates and times.

use jiff::civil;
use jiff::tz::TimeZone;

use super::zone::Zone;
use super::{Moment, MomentKind, from_epoch, from_iso, strptime};
use crate::call::PluginCall;
use crate::python::methods::{Method, plain, tuple};
use crate::value::Object;
use crate::{Error, Result, Value};

pub(super) fn find(kind: MomentKind, name: &str) -> Option<Method<Moment>> {
    let (has_date, has_time) = (kind != MomentKind::Time, kind != MomentKind::Date);
    Some(match (name, has_date, has_time) {
        ("isoformat", ..) => iso_format,
        ("replace", ..) => replace,
        ("strftime", ..) => |moment, call| {
            let [format] = call.need(["format"])?;
            Ok(moment.strftime(format.need_str()?)?.into())
        },
        ("fromisoformat", true, _) => |moment, call| {
            let [text] = call.need(["date_string"])?;
            let read = from_iso(text.need_str()?);
            let read = read.ok_or_else(|| Error::new("the text is not in ISO format"))?;
            Ok(Moment::new(moment.kind, read.civil, read.offset)?.into())
        },
        ("fromtimestamp", true, _) => |moment, call| {
            let [seconds, zone] = call
                .bind(["timestamp", "tz"], 1)?
                .map(Option::unwrap_or_default);
            let read = from_epoch(Some(seconds.need_float()?), Zone::offset_of(&zone)?)?;
            Ok(Moment::new(moment.kind, read.civil, read.offset)?.into())
        },
        ("ctime", true, _) => |moment, call| plain(call, moment.strftime("%c")?),
        ("weekday", true, _) => |moment, call| plain(call, weekday(moment) - 1),
        ("isoweekday", true, _) => |moment, call| plain(call, weekday(moment)),
        ("isocalendar", true, _) => |moment, call| {
            let week = moment.civil.iso_week_date();
            plain(
                call,
                tuple([week.year().into(), week.week().into(), weekday(moment)]),
            )
        },
        ("toordinal", true, _) => |moment, call| {
            let age = moment.civil.date().duration_since(civil::date(1, 1, 1));
            plain(call, age.as_hours() / 24 + 1)
        },
        ("utcoffset", _, true) => {
            |moment, call| plain(call, moment.offset.map(|offset| Zone(offset).delta()))
        }
        ("tzname", _, true) => {
            |moment, call| plain(call, moment.offset.map(|offset| Zone(offset).to_text()))
        }
        ("date", true, true) => {
            |moment, call| plain(call, Moment::new(MomentKind::Date, moment.civil, None)?)
        }
        ("time", true, true) => {
            |moment, call| plain(call, Moment::new(MomentKind::Time, moment.civil, None)?)
        }
        ("timestamp", true, true) => {
            |moment, call| plain(call, moment.instant()?.as_microsecond() as f64 / 1e6)
        }
        ("astimezone", true, true) => |moment, call| {
            let [zone] = call.bind(["tz"], 0)?;
            let instant = moment.instant()?;
            let offset = Zone::offset_of(&zone.unwrap_or_default())?;
            let offset = offset.unwrap_or_else(|| TimeZone::system().to_offset(instant));
            Ok(Moment::new(moment.kind, offset.to_datetime(instant), Some(offset))?.into())
        },
        ("strptime", true, true) => |_, call| {
            let [text, format] = call.need(["date_string", "format"])?;
            strptime(text.need_str()?, format.need_str()?)
        },
        _ => return None,
    })
}

fn weekday(moment: &Moment) -> i32 {
    moment.civil.weekday().to_monday_one_offset().into()
}

fn iso_format(moment: &Moment, call: &mut PluginCall<'_>) -> Result {
    let [separator, precision] = match moment.kind {
        MomentKind::Date => call.bind([], 0).map(|[]| [None, None]),
        MomentKind::Time => call
            .bind(["timespec"], 0)
            .map(|[precision]| [None, precision]),
        MomentKind::DateTime => call.bind(["sep", "timespec"], 0),
    }?;
    let separator = separator.as_ref().map_or(Ok("T"), Value::need_str)?.parse();
    let separator = separator.map_err(|_| Error::new("the separator must be one character"))?;
    let clock = match precision.as_ref().map_or(Ok("auto"), Value::need_str)? {
        "auto" => None,
        "hours" => Some(2),
        "minutes" => Some(5),
        "seconds" => Some(8),
        "milliseconds" => Some(12),
        "microseconds" => Some(15),
        _ => return Err(Error::new("unknown timespec")),
    };
    Ok(moment.iso(separator, clock).into())
}

fn replace(moment: &Moment, call: &mut PluginCall<'_>) -> Result {
    let (mut fields, mut offset) = (moment.fields(), moment.offset);
    for (index, name) in moment.own_fields() {
        if let [Some(given)] = call.bind_some([name], 0)? {
            fields[index] = given.need_int()?;
        }
    }
    if moment.kind != MomentKind::Date
        && let [Some(zone)] = call.bind_some(["tzinfo"], 0)?
    {
        offset = Zone::offset_of(&zone)?;
    }
    plain(call, Moment::assemble(moment.kind, fields, offset)?)
}
