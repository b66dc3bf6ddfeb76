//! `datetime.strptime`. It goes through a regular expression, since `%m%d` must also read `131`.

use jiff::SignedDuration;
use jiff::civil::{Date, ISOWeekDate, Weekday};
use jiff::tz::{Offset, TimeZone};

use super::strftime::shorthand;
use super::{Moment, MomentKind, out_of_range};
use crate::python::re::{Flags, Pattern, RegexAnchor, escape};
use crate::python::unicode::is_space;
use crate::{Error, Result, Value};

const MONTHS: &str =
    "january|february|march|april|may|june|july|august|september|october|november|december";
const DAYS: &str = "monday|tuesday|wednesday|thursday|friday|saturday|sunday";

pub(crate) fn strptime(text: &str, format: &str) -> Result {
    let mut source = String::from("(?i)");
    let mut letters = Vec::new();
    translate(format, &mut source, &mut letters)?;
    let pattern = Pattern::new(&source, Flags::default(), text)?;
    let found = pattern.find(text, RegexAnchor::Start)?;
    let found = found.filter(|found| found.get(0).is_some_and(|all| all.end() == text.len()));
    let found = found.ok_or_else(|| Error::new("the text does not match the date format"))?;
    let parts = found
        .iter()
        .skip(1)
        .flatten()
        .map(|part| part.as_str().to_lowercase());
    assemble(&Vec::from_iter(letters.into_iter().zip(parts))).map(Value::from)
}

fn translate(format: &str, source: &mut String, letters: &mut Vec<char>) -> Result<()> {
    let invalid = || Error::new("the date format has an unknown or repeated directive");
    let mut rest = format.chars().peekable();
    while let Some(one) = rest.next() {
        if is_space(one) {
            while rest.next_if(|&one| is_space(one)).is_some() {}
            source.push_str(r"\s+");
        } else if one != '%' || rest.next_if_eq(&'%').is_some() {
            source.push_str(&escape(&one.to_string()));
        } else {
            let letter = rest.next().filter(|letter| !letters.contains(letter));
            let letter = letter.ok_or_else(invalid)?;
            match shorthand(&letter.to_string()).filter(|_| "cxX".contains(letter)) {
                Some(format) => translate(&format.replace("%e", "%d"), source, letters)?,
                None => {
                    source.push_str(&format!("({})", alternatives(letter).ok_or_else(invalid)?));
                    letters.push(letter);
                }
            }
        }
    }
    Ok(())
}

fn alternatives(letter: char) -> Option<String> {
    let short = |names: &str| Vec::from_iter(names.split('|').map(|name| &name[..3])).join("|");
    Some(
        match letter {
            'a' => return Some(short(DAYS)),
            'b' => return Some(short(MONTHS)),
            'Z' => {
                let (zone, now) = (TimeZone::system(), jiff::Timestamp::now());
                let seasons = [now, now + SignedDuration::from_hours(24 * 182)];
                let names =
                    seasons.map(|instant| escape(zone.to_offset_info(instant).abbreviation()));
                return Some(format!("utc|gmt|{}", names.join("|")));
            }
            'A' => DAYS,
            'B' => MONTHS,
            'Y' | 'G' => "[0-9]{4}",
            'y' => "[0-9]{2}",
            'm' | 'I' => "1[012]|0?[1-9]",
            'd' => "[12][0-9]|3[01]|[0 ]?[1-9]",
            'H' => "2[0-3]|[01]?[0-9]",
            'M' => "[0-5]?[0-9]",
            'S' => "6[01]|[0-5]?[0-9]",
            'f' => "[0-9]{1,6}",
            'j' => "36[0-6]|(?:3[0-5]|[12][0-9]|0?[1-9])[0-9]|0{0,2}[1-9]",
            'U' | 'W' | 'V' => "5[0-3]|[0-4]?[0-9]",
            'u' => "[1-7]",
            'w' => "[0-6]",
            'p' => "[ap]m",
            'z' => "(?-i:Z)|[-+][0-9]{2}(?:(?::[0-5][0-9]){1,2}|(?:[0-5][0-9]){1,2})",
            _ => return None,
        }
        .into(),
    )
}

fn assemble(parts: &[(char, String)]) -> Result<Moment> {
    let mut fields = [1900, 1, 1, 0, 0, 0, 0];
    let (mut offset, mut weekday) = (None, None);
    let afternoon = parts.contains(&('p', "pm".into()));
    for (letter, text) in parts {
        let number = text.trim().parse().unwrap_or(0);
        let place = |names: &str| {
            names
                .split('|')
                .take_while(|name| !name.starts_with(text))
                .count() as i128
        };
        match letter {
            'Y' => fields[0] = number,
            'y' => fields[0] = number + if number < 69 { 2000 } else { 1900 },
            'm' => fields[1] = number,
            'b' | 'B' => fields[1] = place(MONTHS) + 1,
            'd' => fields[2] = number,
            'H' => fields[3] = number,
            'I' => fields[3] = number % 12 + if afternoon { 12 } else { 0 },
            'M' => fields[4] = number,
            'S' => fields[5] = number,
            'f' => fields[6] = format!("{text:0<6}").parse().unwrap_or(0),
            'a' | 'A' => weekday = Some(place(DAYS)),
            'u' | 'w' => weekday = Some((number + 6) % 7),
            'z' => offset = Some(read_offset(text)?),
            _ => {}
        }
    }
    if let Some(date) = counted_date(parts, fields[0] as i16, weekday.map(|day| day as i8))? {
        fields[..3].copy_from_slice(&[date.year().into(), date.month().into(), date.day().into()]);
    }
    Moment::assemble(MomentKind::DateTime, fields, offset)
}

/// The date that a day of the year gives, or a week and a day, where Monday is 0.
fn counted_date(parts: &[(char, String)], year: i16, weekday: Option<i8>) -> Result<Option<Date>> {
    let number = |wanted| {
        let (_, text) = parts.iter().find(|(letter, _)| *letter == wanted)?;
        text.parse::<i16>().ok()
    };
    match (number('G'), number('V'), weekday, number('j')) {
        (None, None, ..) => {}
        (Some(year), Some(week), Some(day), None) => {
            let day = Weekday::from_monday_zero_offset(day).map_err(out_of_range)?;
            let date = ISOWeekDate::new(year, week as i8, day).map_err(out_of_range)?;
            return Ok(Some(date.date()));
        }
        _ => return Err(Error::new("%G, %V and a weekday only work together")),
    }
    let first = Date::new(year, 1, 1).map_err(out_of_range)?;
    let in_week = |letter, shift: i8| {
        let place = |day: i8| i16::from((day + shift) % 7);
        let (week, opening) = (
            number(letter)?,
            place(first.weekday().to_monday_zero_offset()),
        );
        let full_weeks = week - i16::from(opening == 0 && week > 0);
        Some(full_weeks * 7 + place(weekday?) - opening)
    };
    let days = number('j')
        .map(|day| day - 1)
        .or(in_week('U', 1))
        .or(in_week('W', 0));
    let later = |days| first.checked_add(SignedDuration::from_hours(24 * i64::from(days)));
    days.map(later).transpose().map_err(out_of_range)
}

fn read_offset(text: &str) -> Result<Offset> {
    let digits: i32 = format!("{:0<6}", text[1..].replace(':', ""))
        .parse()
        .map_err(out_of_range)?;
    let size = digits / 10_000 * 3600 + digits / 100 % 100 * 60 + digits % 100;
    let offset = Offset::from_seconds(if text.starts_with('-') { -size } else { size });
    offset
        .ok()
        .filter(|_| size < 86_400)
        .ok_or_else(|| out_of_range(()))
}
