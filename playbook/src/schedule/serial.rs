//! `order` and `serial`.

use winvoke_template::Value;

use crate::value::amount;
use crate::{Error, Result};

pub(super) fn arrange(hosts: &mut [String], order: &str) -> Result<()> {
    match order {
        "inventory" => {}
        "reverse_inventory" => hosts.reverse(),
        "sorted" => hosts.sort(),
        "reverse_sorted" => hosts.sort_by(|left, right| right.cmp(left)),
        "shuffle" => fastrand::shuffle(hosts),
        _ => {
            return Err(Error::new("the play's 'order' is not a known one")
                .with_hint("use inventory, reverse_inventory, sorted, reverse_sorted or shuffle"));
        }
    }
    Ok(())
}

/// The last size repeats. A size below one takes all that are left.
pub(super) fn split<'a>(hosts: &'a [String], sizes: &[Value]) -> Result<Vec<&'a [String]>> {
    let mut batches = Vec::new();
    let mut left = hosts;
    while !left.is_empty() {
        let size = match sizes.get(batches.len()).or(sizes.last()) {
            Some(size) => host_count(size, hosts.len())?,
            None => 0,
        };
        let size = if size == 0 { left.len() } else { size };
        let (batch, rest) = left.split_at(size.min(left.len()));
        batches.push(batch);
        left = rest;
    }
    Ok(batches)
}

fn host_count(size: &Value, total: usize) -> Result<usize> {
    let amount = amount(size, "serial")?;
    Ok(match size.as_str() {
        Some(text) if text.ends_with('%') => ((amount / 100.0 * total as f64) as usize).max(1),
        _ => amount as usize,
    })
}
