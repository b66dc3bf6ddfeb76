//! `random` and `shuffle`.

use crate::call::PluginCall;
use crate::filters::jinja::if_true;
use crate::python::random::Random;
use crate::{Error, Result, Value};

pub(super) fn random(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [start, step, seed] = call.bind(["start", "step", "seed"], 0)?;
    let (start, step) = (if_true(start)?, if_true(step)?);
    let mut random = Random::new(&seed.unwrap_or_default())?;
    let empty = || Error::new("there is nothing to choose from");
    if let Some(end) = input.as_int() {
        let start = start.map_or(Ok(0), |start| start.need_int())?;
        let step = step.map_or(Ok(1), |step| step.need_int())?;
        if end.cmp(&start) != step.cmp(&0) {
            return Err(empty());
        }
        let index = random.below(end.abs_diff(start).div_ceil(step.unsigned_abs()));
        return Ok(start.wrapping_add(step.wrapping_mul(index as i128)).into());
    }
    let items = input.iterate().ok().filter(|_| input.as_map().is_none());
    let items =
        items.ok_or_else(|| input.breaks("random can only be used on sequences and integers"))?;
    if start.is_some() || step.is_some() {
        return Err(Error::new(
            "start and step can only be used with integer values",
        ));
    }
    random.choice(&items).cloned().ok_or_else(empty)
}

pub(super) fn shuffle(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [seed] = call.bind(["seed"], 0)?;
    let Ok(mut items) = input.iterate().map(|items| items.to_vec()) else {
        return Ok(input.clone());
    };
    Random::new(&if_true(seed)?.unwrap_or_default())?.shuffle(&mut items);
    Ok(items.into())
}
