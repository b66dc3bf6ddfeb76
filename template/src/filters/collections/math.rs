//! Logarithms, powers and roots, which are always floats.

use crate::call::PluginCall;
use crate::filters::jinja::to_float;
use crate::{Error, Result, Value};

fn outside_domain() -> Error {
    Error::new("the result is not a real number, or is too large")
}

pub(super) fn log(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [base] = call.bind(["base"], 0)?;
    let base = base.map_or(Ok(std::f64::consts::E), |base| base.need_float())?;
    match input.need_float()? {
        number if number <= 0.0 || base <= 0.0 || base == 1.0 => Err(outside_domain()),
        number if base == 10.0 => Ok(number.log10().into()),
        number => Ok((number.ln() / base.ln()).into()),
    }
}

pub(super) fn pow(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [exponent] = call.need(["y"])?;
    power(input.need_float()?, exponent.need_float()?)
}

pub(super) fn root(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [degree] = call.bind(["base"], 0)?;
    let (number, degree) = (input.need_float()?, degree.unwrap_or(2.into()));
    match to_float(&degree).ok_or_else(|| degree.unexpected("a number"))? {
        0.0 => Err(outside_domain()),
        2.0 if number >= 0.0 => Ok(number.sqrt().into()),
        degree => power(number, 1.0 / degree),
    }
}

fn power(base: f64, exponent: f64) -> Result {
    match base.powf(exponent) {
        result if !result.is_finite() && base.is_finite() && exponent.is_finite() => {
            Err(outside_domain())
        }
        result => Ok(result.into()),
    }
}
