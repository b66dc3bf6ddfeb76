//! The methods of `int` and `float`.

use super::{Method, int_or, plain, str_or, tuple};
use crate::call::PluginCall;
use crate::engine::check_size;
use crate::python::numbers::truncate;
use crate::{Error, Result, Value};

pub(super) fn of_integer(name: &str) -> Option<Method<Value>> {
    Some(match name {
        "bit_length" => |number, call| {
            let zeros = number.need_int()?.unsigned_abs().leading_zeros();
            plain(call, i64::from(i128::BITS - zeros))
        },
        "bit_count" => |number, call| {
            plain(
                call,
                i64::from(number.need_int()?.unsigned_abs().count_ones()),
            )
        },
        "conjugate" => |number, call| plain(call, number.need_int()?),
        "is_integer" => |_, call| plain(call, true),
        "as_integer_ratio" => |number, call| plain(call, tuple([number.need_int()?, 1])),
        "to_bytes" => to_bytes,
        _ => return None,
    })
}

pub(super) fn of_float(name: &str) -> Option<Method<f64>> {
    Some(match name {
        "conjugate" => |number, call| plain(call, *number),
        "is_integer" => |number, call| plain(call, number.fract() == 0.0),
        "as_integer_ratio" => |number, call| {
            let mut scale = 1.0;
            while (number * scale).fract().abs() > 0.0 {
                scale *= 2.0;
            }
            plain(call, tuple([truncate(number * scale)?, truncate(scale)?]))
        },
        _ => return None,
    })
}

fn to_bytes(number: &Value, call: &mut PluginCall<'_>) -> Result {
    let [length, order, signed] = call.bind(["length", "byteorder", "signed"], 0)?;
    let (number, signed) = (number.need_int()?, signed.unwrap_or_default().is_true()?);
    let length = u128::try_from(int_or(length, 1)?).map_err(|_| Error::new("negative length"))?;
    let length = check_size(length)?;
    let spare = if number < 0 {
        number.leading_ones()
    } else {
        number.leading_zeros()
    };
    let bits = (i128::BITS - spare) as usize + usize::from(signed && number != 0);
    if bits > length * 8 || (number < 0 && !signed) {
        return Err(Error::new("the integer does not fit"));
    }
    let mut bytes = number.to_le_bytes().to_vec();
    bytes.resize(length, if number < 0 { 0xff } else { 0 });
    match str_or(order.as_ref(), "big")? {
        "big" => bytes.reverse(),
        "little" => {}
        _ => return Err(Error::new("byteorder must be either 'little' or 'big'")),
    }
    Ok(Value::Bytes(bytes.into()))
}
