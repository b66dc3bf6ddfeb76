//! `strftime`, as Python has it on the GNU C library in the C locale.

use std::sync::LazyLock;

use regex::Regex;
use winvoke_conventions::pattern;

use super::Moment;
use super::zone::Zone;
use crate::Result;
use crate::engine::check_size;
use crate::value::Object;

static DIRECTIVE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)%:z|%([-_0^#]*)([0-9]*)[EO]?(.)"));

/// The directives that stand for several others.
pub(super) fn shorthand(letter: &str) -> Option<&'static str> {
    Some(match letter {
        "c" => "%a %b %e %H:%M:%S %Y",
        "D" | "x" => "%m/%d/%y",
        "F" => "%Y-%m-%d",
        "r" => "%I:%M:%S %p",
        "R" => "%H:%M",
        "T" | "X" => "%H:%M:%S",
        _ => return None,
    })
}

impl Moment {
    pub(crate) fn strftime(&self, format: &str) -> Result<String> {
        let (mut out, mut done) = (String::new(), 0);
        for found in DIRECTIVE.captures_iter(format) {
            let whole = found.get_match();
            out.push_str(&format[done..whole.start()]);
            done = whole.end();
            let zone = self.offset.map(Zone);
            match whole.as_str() {
                "%f" => out.push_str(&format!("{:06}", self.fields()[6])),
                "%z" => out.extend(zone.map(|zone| zone.digits(""))),
                "%:z" => out.extend(zone.map(|zone| zone.digits(":"))),
                "%Z" => out.extend(zone.map(|zone| zone.to_text())),
                unknown => {
                    let width = found[2].parse().unwrap_or(0);
                    let width = check_size(width)?;
                    let text = self.directive(&found[1], width, &found[3])?;
                    out.push_str(text.as_deref().unwrap_or(unknown));
                }
            }
            check_size(out.len() as u128)?;
        }
        Ok(out + &format[done..])
    }

    fn directive(&self, flags: &str, width: usize, letter: &str) -> Result<Option<String>> {
        let by_library = || self.civil.strftime(&format!("%{letter}")).to_string();
        let number = || by_library().trim().parse::<i64>().unwrap_or(0).to_string();
        let (mut text, usual_width, usual_fill) = match letter {
            "d" | "H" | "I" | "m" | "M" | "S" | "U" | "V" | "W" => (number(), 2, "0"),
            "e" | "k" | "l" => (number(), 2, " "),
            "j" => (number(), 3, "0"),
            "C" | "G" | "Y" | "u" | "w" => (number(), 1, "0"),
            "y" => ((self.civil.year() % 100).to_string(), 2, "0"),
            "g" => (
                (self.civil.iso_week_date().year() % 100).to_string(),
                2,
                "0",
            ),
            "a" | "A" | "b" | "B" | "h" | "n" | "p" | "P" | "t" | "%" => (by_library(), 0, " "),
            // The C library reads the fields as local time, whatever the offset.
            "s" => {
                let local = Self {
                    offset: None,
                    ..*self
                }
                .instant()?;
                (
                    local.as_microsecond().div_euclid(1_000_000).to_string(),
                    1,
                    " ",
                )
            }
            _ => match shorthand(letter) {
                Some(format) => (self.strftime(format)?, 0, " "),
                None => return Ok(None),
            },
        };
        match letter {
            "p" | "P" if flags.contains('#') || letter == "P" => text.make_ascii_lowercase(),
            "a" | "A" | "b" | "B" | "h" if flags.contains('#') => text.make_ascii_uppercase(),
            _ if flags.contains('^') => text.make_ascii_uppercase(),
            _ => {}
        }
        let (fill, width) = match flags.chars().rfind(|flag| "-_0".contains(*flag)) {
            Some('-') => (" ", width),
            Some('_') => (" ", width.max(usual_width)),
            Some(_) => ("0", width.max(usual_width)),
            None => (usual_fill, width.max(usual_width)),
        };
        Ok(Some(fill.repeat(width.saturating_sub(text.len())) + &text))
    }
}
