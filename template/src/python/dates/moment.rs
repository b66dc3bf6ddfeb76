//! `datetime.datetime`, `date` and `time`.

use std::cmp::Ordering;
use std::sync::Arc;

use jiff::civil::{self, DateTime};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use super::delta::{DAY, Delta};
use super::out_of_range;
use super::zone::Zone;
use crate::call::PluginCall;
use crate::value::Object;
use crate::{Result, Value};

const FIELDS: [&str; 7] = [
    "year",
    "month",
    "day",
    "hour",
    "minute",
    "second",
    "microsecond",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MomentKind {
    Date,
    Time,
    DateTime,
}

/// A date is kept as its midnight, and a time as on the first day of 1900.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    pub(crate) kind: MomentKind,
    pub(crate) civil: DateTime,
    pub(crate) offset: Option<Offset>,
}

impl From<Moment> for Value {
    fn from(moment: Moment) -> Self {
        Self::Object(Arc::new(moment))
    }
}

impl Moment {
    pub(super) fn new(kind: MomentKind, civil: DateTime, offset: Option<Offset>) -> Result<Self> {
        let civil = match kind {
            MomentKind::Date => civil.start_of_day(),
            MomentKind::Time => civil::date(1900, 1, 1).to_datetime(civil.time()),
            MomentKind::DateTime => civil,
        };
        if civil.year() < 1 {
            return Err(out_of_range(()));
        }
        Ok(Self {
            kind,
            civil: civil.with().nanosecond(0).build().map_err(out_of_range)?,
            offset: offset.filter(|_| kind != MomentKind::Date),
        })
    }

    /// From the year to the microsecond.
    pub(super) fn assemble(
        kind: MomentKind,
        fields: [i128; 7],
        offset: Option<Offset>,
    ) -> Result<Self> {
        let small = |index: usize| i8::try_from(fields[index]).map_err(out_of_range);
        let year = fields[0].try_into().map_err(out_of_range)?;
        let nanos = fields[6]
            .saturating_mul(1000)
            .try_into()
            .map_err(out_of_range)?;
        let civil = DateTime::new(
            year,
            small(1)?,
            small(2)?,
            small(3)?,
            small(4)?,
            small(5)?,
            nanos,
        );
        Self::new(kind, civil.map_err(out_of_range)?, offset)
    }

    pub(super) fn fields(&self) -> [i128; 7] {
        let civil = self.civil;
        [
            civil.year().into(),
            civil.month().into(),
            civil.day().into(),
            civil.hour().into(),
            civil.minute().into(),
            civil.second().into(),
            (civil.subsec_nanosecond() / 1000).into(),
        ]
    }

    /// The fields that this kind has, by index and name.
    pub(super) fn own_fields(&self) -> impl Iterator<Item = (usize, &'static str)> + use<> {
        let range = match self.kind {
            MomentKind::Date => 0..3,
            MomentKind::Time => 3..7,
            MomentKind::DateTime => 0..7,
        };
        range.map(|index| (index, FIELDS[index]))
    }

    /// Without an offset, it is local time.
    pub(super) fn instant(&self) -> Result<Timestamp> {
        let rules = self.offset.map_or_else(TimeZone::system, TimeZone::fixed);
        rules.to_timestamp(self.civil).map_err(out_of_range)
    }

    /// `clock` is how many characters of `HH:MM:SS.ffffff` to show, by default all that matter.
    pub(super) fn iso(&self, separator: char, clock: Option<usize>) -> String {
        let [year, month, day, hour, minute, second, micros] = self.fields();
        let date = format!("{year:04}-{month:02}-{day:02}");
        let mut time = format!("{hour:02}:{minute:02}:{second:02}.{micros:06}");
        time.truncate(clock.unwrap_or(if micros == 0 { 8 } else { 15 }));
        time.extend(self.offset.map(|offset| Zone(offset).digits(":")));
        match self.kind {
            MomentKind::Date => date,
            MomentKind::Time => time,
            MomentKind::DateTime => format!("{date}{separator}{time}"),
        }
    }

    fn since(&self, other: &Value) -> Option<Delta> {
        let other = other
            .as_object::<Self>()
            .filter(|other| other.kind == self.kind)?;
        let shift = match (self.offset, other.offset) {
            (None, None) => 0,
            (own, theirs) => Zone(own?).delta().0 - Zone(theirs?).delta().0,
        };
        let micros = self.civil.duration_since(other.civil).as_micros();
        Some(Delta(micros as i64 - shift))
    }

    fn shifted(&self, delta: &Delta, sign: i64) -> Result {
        let ignored = if self.kind == MomentKind::Date {
            delta.0.rem_euclid(DAY)
        } else {
            0
        };
        let micros = delta.0.saturating_sub(ignored).saturating_mul(sign);
        let civil = self.civil.checked_add(SignedDuration::from_micros(micros));
        Ok(Self::new(self.kind, civil.map_err(out_of_range)?, self.offset)?.into())
    }
}

impl Object for Moment {
    fn type_name(&self) -> &'static str {
        match self.kind {
            MomentKind::Date => "date",
            MomentKind::Time => "time",
            MomentKind::DateTime => "datetime",
        }
    }

    fn to_text(&self) -> String {
        self.iso(' ', None)
    }

    fn repr(&self) -> String {
        let fields = self.fields();
        let matters = |index: usize| index < 5 || fields[index..].iter().any(|&field| field != 0);
        let shown = self.own_fields().filter(|(index, _)| matters(*index));
        let mut shown = Vec::from_iter(shown.map(|(index, _)| fields[index].to_string()));
        shown.extend(
            self.offset
                .map(|offset| format!("tzinfo={}", Zone(offset).repr())),
        );
        format!("datetime.{}({})", self.type_name(), shown.join(", "))
    }

    fn to_data(&self) -> Option<Value> {
        Some(self.iso('T', None).into())
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        if name == "tzinfo" && self.kind != MomentKind::Date {
            return Some(
                self.offset
                    .map(|offset| Value::Object(Arc::new(Zone(offset))))
                    .into(),
            );
        }
        let (index, _) = self.own_fields().find(|(_, field)| *field == name)?;
        Some(self.fields()[index].into())
    }

    fn call_method(&self, name: &str, call: &mut PluginCall<'_>) -> Option<Result> {
        Some(super::methods::find(self.kind, name)?(self, call))
    }

    fn operate(&self, operator: &str, other: &Value, reflected: bool) -> Option<Result> {
        match (operator, other.as_object::<Delta>(), reflected) {
            _ if self.kind == MomentKind::Time => None,
            ("+", Some(delta), _) => Some(self.shifted(delta, 1)),
            ("-", Some(delta), false) => Some(self.shifted(delta, -1)),
            ("-", None, false) => Some(Ok(self.since(other)?.into())),
            _ => None,
        }
    }

    fn compare(&self, other: &Value) -> Option<Ordering> {
        Some(self.since(other)?.0.cmp(&0))
    }
}
