//! Sizes such as `1.5 GB`, in powers of 1024.

use crate::call::PluginCall;
use crate::filters::jinja::{flag, given, to_int};
use crate::{Error, Result, Value};

const UNITS: [(&str, &str); 9] = [
    ("B", ""),
    ("K", "kilo"),
    ("M", "mega"),
    ("G", "giga"),
    ("T", "tera"),
    ("P", "peta"),
    ("E", "exa"),
    ("Z", "zeta"), // Ansible's spelling
    ("Y", "yotta"),
];

fn factor(power: usize) -> f64 {
    1024_f64.powi(power as i32)
}

fn power_of(letter: &str) -> Option<usize> {
    UNITS
        .iter()
        .position(|(known, _)| known.eq_ignore_ascii_case(letter))
}

pub(super) fn human_readable(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [bits, unit] = call.bind(["isbits", "unit"], 0)?;
    let size = input.need_float()?;
    let power = match given(unit) {
        Some(unit) => power_of(unit.need_str()?),
        None => (0..UNITS.len()).rfind(|&power| size >= factor(power)),
    };
    let power = power.unwrap_or(0);
    let unit = match (power, flag(bits, false)?) {
        (0, true) => "bits".to_owned(),
        (0, false) => "Bytes".to_owned(),
        (_, bits) => format!("{}{}", UNITS[power].0, if bits { 'b' } else { 'B' }),
    };
    let amount = format!("{:.2}", size / factor(power)).to_lowercase();
    Ok(format!("{amount} {unit}").into())
}

pub(super) fn human_to_bytes(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [default_unit, bits] = call.bind(["default_unit", "isbits"], 0)?;
    let (text, bits) = (input.to_text()?, flag(bits, false)?);
    let unit = text.trim_start_matches(|one: char| one.is_ascii_digit() || one == '.');
    let digits = &text[..text.len() - unit.len()];
    let amount = digits
        .parse::<f64>()
        .ok()
        .filter(|_| !digits.ends_with('.'));
    let amount = amount.ok_or_else(|| Error::new("expected a size such as '10' or '1.5 GB'"))?;
    let power = match (unit.trim_ascii(), given(default_unit)) {
        ("", None) => 0,
        ("", Some(unit)) => parse_unit(unit.need_str()?, bits)?,
        (unit, _) => parse_unit(unit, bits)?,
    };
    to_int((amount * factor(power)).round_ties_even())
}

fn parse_unit(unit: &str, bits: bool) -> Result<usize> {
    let (symbol, word) = if bits { ("b", "bit") } else { ("B", "byte") };
    let spelled = |&(letter, prefix): &(&str, &str)| {
        unit.eq_ignore_ascii_case(&format!("{prefix}{word}"))
            || !prefix.is_empty() && unit == format!("{letter}{symbol}")
    };
    power_of(unit)
        .or_else(|| UNITS.iter().position(spelled))
        .ok_or_else(|| {
            Error::new(format!(
                "the unit must be written like 'M', 'M{symbol}' or 'mega{word}'"
            ))
        })
}
