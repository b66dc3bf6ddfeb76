//! The format specification mini-language.

use winvoke_conventions::python::{float_text, split_exponent};

use super::{take_one, take_size};
use crate::python::unicode::character;
use crate::python::{dates, to_text};
use crate::{Error, Result, Value};

/// Rust refuses a precision beyond 16 bits, and a float's digits are all zero well before this.
const EXACT_DIGITS: usize = 1100;

#[derive(Default)]
pub(super) struct Spec {
    pub(super) fill: Option<char>,
    pub(super) align: Option<char>,
    pub(super) sign: Option<char>,
    pub(super) no_negative_zero: bool,
    pub(super) alternate: bool,
    pub(super) zeros: bool,
    pub(super) width: usize,
    pub(super) separator: Option<char>,
    pub(super) precision: Option<usize>,
    pub(super) kind: Option<char>,
}

/// `format(value, spec)`.
pub(super) fn format(value: &Value, spec: &str) -> Result<String> {
    if spec.is_empty() {
        return to_text(value);
    }
    if let Some(outcome) = dates::format(value.defined()?, spec) {
        return outcome;
    }
    let refusal = || {
        Error::new(format!(
            "the format specification does not suit a value of type '{}'",
            value.type_name()
        ))
    };
    let spec = Spec::parse(spec)?;
    let unsigned = spec.sign.is_none() && !spec.alternate && spec.separator.is_none();
    let whole = spec.precision.is_none() && !spec.no_negative_zero;
    match (value, value.as_int(), spec.kind, spec.separator) {
        (Value::Str(text), _, None | Some('s'), _)
            if unsigned && !spec.no_negative_zero && spec.align != Some('=') =>
        {
            Ok(spec.text(text))
        }
        (_, _, Some('n'), Some(_)) | (_, _, Some('b' | 'o' | 'x' | 'X'), Some(',')) => {
            Err(refusal())
        }
        (_, Some(code), Some('c'), _) if whole && unsigned => {
            Ok(spec.pad("", &character(code)?.to_string(), '>'))
        }
        (_, Some(number), None | Some('b' | 'd' | 'n' | 'o' | 'x' | 'X'), _) if whole => {
            Ok(spec.integer(number))
        }
        (Value::Float(number), _, None | Some('n'), _) => Ok(spec.float(*number)),
        (_, _, Some('e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%'), _) => {
            Ok(spec.float(value.as_float().ok_or_else(refusal)?))
        }
        _ => Err(refusal()),
    }
}

impl Spec {
    fn parse(mut rest: &str) -> Result<Self> {
        let invalid = || Error::new("the format specification is invalid");
        let mut spec = Self::default();
        let mut first = rest.chars();
        if let (Some(fill), Some('<' | '>' | '=' | '^')) = (first.next(), first.next()) {
            spec.fill = Some(fill);
            rest = &rest[fill.len_utf8()..];
        }
        spec.align = take_one(&mut rest, "<>=^");
        spec.sign = take_one(&mut rest, "+- ");
        spec.no_negative_zero = take_one(&mut rest, "z").is_some();
        spec.alternate = take_one(&mut rest, "#").is_some();
        spec.zeros = take_one(&mut rest, "0").is_some();
        spec.width = take_size(&mut rest)?.unwrap_or(0);
        spec.separator = take_one(&mut rest, ",_");
        if take_one(&mut rest, ".").is_some() {
            spec.precision = Some(take_size(&mut rest)?.ok_or_else(invalid)?);
        }
        spec.kind = take_one(&mut rest, "bcdeEfFgGnosxX%");
        rest.is_empty().then_some(spec).ok_or_else(invalid)
    }

    pub(super) fn text(&self, text: &str) -> String {
        let kept = text.chars().take(self.precision.unwrap_or(usize::MAX));
        self.pad("", &String::from_iter(kept), '<')
    }

    /// A precision, which only `%` allows, is the least number of digits.
    pub(super) fn integer(&self, number: i128) -> String {
        let size = number.unsigned_abs();
        let (prefix, digits, group) = match self.kind {
            Some('b') => ("0b", format!("{size:b}"), 4),
            Some('o') => ("0o", format!("{size:o}"), 4),
            Some('x') => ("0x", format!("{size:x}"), 4),
            Some('X') => ("0X", format!("{size:X}"), 4),
            _ => ("", size.to_string(), 3),
        };
        let zeros = "0".repeat(self.precision.unwrap_or(0).saturating_sub(digits.len()));
        let prefix = if self.alternate { prefix } else { "" };
        self.number(number < 0, prefix, &(zeros + &digits), "", group)
    }

    pub(super) fn float(&self, number: f64) -> String {
        let is_percent = self.kind == Some('%');
        let size = number.abs() * if is_percent { 100.0 } else { 1.0 };
        let precision = self.precision.unwrap_or(6);
        let mut text = match self.kind {
            _ if !size.is_finite() => float_text(size),
            Some('e' | 'E') => scientific(size, precision),
            Some('f' | 'F' | '%') => fixed(size, precision),
            None if self.precision.is_none() => float_text(size),
            _ => self.general(size, precision.max(1)),
        };
        if self.alternate && size.is_finite() && !text.contains('.') {
            text.insert(text.find('e').unwrap_or(text.len()), '.');
        }
        let vanishes = self.no_negative_zero && text.parse() == Ok(0.0);
        let negative = number.is_sign_negative() && !number.is_nan() && !vanishes;
        if self.kind.is_some_and(|kind| kind.is_ascii_uppercase()) {
            text.make_ascii_uppercase();
        }
        text.extend(is_percent.then_some('%'));
        let rest = text.trim_start_matches(|one: char| one.is_ascii_digit());
        self.number(negative, "", &text[..text.len() - rest.len()], rest, 3)
    }

    /// `digits` significant digits, in the notation that suits the size.
    fn general(&self, size: f64, digits: usize) -> String {
        let rounded = scientific(size, digits - 1);
        let exponent = i64::from(split_exponent(&rounded).1);
        let decimals = digits as i64 - 1 - exponent;
        // Without a type, fixed notation always shows a decimal.
        let least = i64::from(self.kind.is_none());
        let text = match exponent >= -4 && decimals >= least {
            true => fixed(size, decimals as usize),
            false => rounded,
        };
        let (number, tail) = text.split_at(text.find('e').unwrap_or(text.len()));
        if self.alternate || !number.contains('.') {
            return text;
        }
        let number = number.trim_end_matches('0');
        match number.strip_suffix('.') {
            Some(whole) if least == 1 && tail.is_empty() => format!("{whole}.0"),
            whole => format!("{}{tail}", whole.unwrap_or(number)),
        }
    }

    fn number(
        &self,
        negative: bool,
        radix: &str,
        digits: &str,
        rest: &str,
        group: usize,
    ) -> String {
        let sign = match self.sign {
            _ if negative => "-",
            Some('+') => "+",
            Some(' ') => " ",
            _ => "",
        };
        let prefix = [sign, radix].concat();
        let align = if self.zeros { '=' } else { '>' };
        let Some(separator) = self.separator.filter(|_| !digits.is_empty()) else {
            return self.pad(&prefix, &[digits, rest].concat(), align);
        };
        // Leading zeros are grouped like any other digits.
        let room = match (self.fill(), self.align.unwrap_or(align)) {
            ('0', '=') => self.width.saturating_sub(prefix.len() + rest.len()),
            _ => 0,
        };
        let count = digits
            .len()
            .max(room - room.saturating_sub(1) / (group + 1));
        let zeros = std::iter::repeat_n('0', count - digits.len());
        let mut body = String::new();
        for (index, digit) in zeros.chain(digits.chars()).enumerate() {
            body.extend((index > 0 && (count - index).is_multiple_of(group)).then_some(separator));
            body.push(digit);
        }
        self.pad(&prefix, &(body + rest), align)
    }

    fn fill(&self) -> char {
        self.fill.unwrap_or(if self.zeros { '0' } else { ' ' })
    }

    pub(super) fn pad(&self, prefix: &str, body: &str, default_align: char) -> String {
        let missing = self
            .width
            .saturating_sub(prefix.len() + body.chars().count());
        let fill = |count| self.fill().to_string().repeat(count);
        let before = match self.align.unwrap_or(default_align) {
            '=' => return [prefix, &fill(missing), body].concat(),
            '<' => 0,
            '^' => missing / 2,
            _ => missing,
        };
        [&fill(before), prefix, body, &fill(missing - before)].concat()
    }
}

fn fixed(size: f64, decimals: usize) -> String {
    let exact = decimals.min(EXACT_DIGITS);
    format!("{size:.exact$}{}", "0".repeat(decimals - exact))
}

fn scientific(size: f64, decimals: usize) -> String {
    let exact = decimals.min(EXACT_DIGITS);
    let text = format!("{size:.exact$e}");
    let (digits, exponent) = split_exponent(&text);
    format!("{digits}{}e{exponent:+03}", "0".repeat(decimals - exact))
}
