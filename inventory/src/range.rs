//! Ranges in host names: `web[01:20]`, `db-[a:f]`, `node[0:100:10]`.

use winvoke_yaml::Position;

use crate::Error;

const MAX_HOSTS_PER_NAME: usize = 100_000;
const MAX_RANGED_HOSTS: usize = 1_000_000;
const MAX_NAME_BYTES: usize = 1024;
const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const FORMS: &str = "write a range as [1:20], [01:20], [a:f] or, with a stride, [1:20:2]";

/// The names that `pattern` stands for. `total` counts them across the inventory.
pub(crate) fn expand(
    pattern: &str,
    total: &mut usize,
    position: &Position,
) -> Result<Vec<String>, Error> {
    check_name(pattern, position)?;
    if !pattern.contains('[') {
        return Ok(vec![pattern.to_owned()]);
    }
    let invalid = |cause| Error::at(position, format!("invalid host range: {cause}"), FORMS);
    let mut pieces = Vec::new();
    let mut rest = pattern;
    while let Some((prefix, after)) = rest.split_once('[') {
        let (bounds, after) = after
            .split_once(']')
            .ok_or_else(|| invalid("the ] is missing"))?;
        pieces.push((prefix, HostRange::parse(bounds).map_err(invalid)?));
        rest = after;
    }

    let count = pieces
        .iter()
        .fold(1, |count, (_, range)| range.len().saturating_mul(count));
    *total = total.saturating_add(count);
    if count > MAX_HOSTS_PER_NAME || *total > MAX_RANGED_HOSTS {
        let cause = format!(
            "ranges expand to more than {MAX_HOSTS_PER_NAME} hosts here, or {MAX_RANGED_HOSTS} in all"
        );
        return Err(Error::at(position, cause, "check the range's bounds"));
    }
    let name = |index: usize| {
        let mut name = String::new();
        let mut period = count;
        for (prefix, range) in &pieces {
            period /= range.len();
            name.push_str(prefix);
            name.push_str(&range.item(index / period % range.len()));
        }
        name + rest
    };
    Ok((0..count).map(name).collect())
}

/// Ansible would take a misplaced `ansible_password=...` for a host, and print it as one.
fn check_name(name: &str, position: &Position) -> Result<(), Error> {
    let (cause, hint) = if name.trim().is_empty() {
        ("the host name is empty", "give the host a name")
    } else if name.contains('=') {
        (
            "expected a host name, but found a variable",
            "in INI, variables follow a host's name or go in a [group:vars] section; \
             in YAML, they go below the host as `name: value`",
        )
    } else if name.len() > MAX_NAME_BYTES {
        (
            "the host name is longer than 1024 bytes",
            "check that this file is an inventory",
        )
    } else {
        return Ok(());
    };
    Err(Error::at(position, cause, hint))
}

struct HostRange {
    first: usize,
    last: usize,
    stride: usize,
    /// The least number of digits, or `None` for letters.
    width: Option<usize>,
}

impl HostRange {
    fn parse(bounds: &str) -> Result<Self, &'static str> {
        let (first, last, stride) = match bounds.split(':').collect::<Vec<_>>()[..] {
            [first, last] => (first, last, "1"),
            [first, last, stride] => (first, last, stride),
            _ => return Err("expected a start and an end"),
        };
        let first = if first.is_empty() { "0" } else { first };
        let stride = stride.parse().ok().filter(|stride| *stride > 0);
        let stride = stride.ok_or("the stride must be a number above zero")?;
        let letter = |bound: &str| LETTERS.find(bound).filter(|_| bound.len() == 1);

        let (first, last, width) = match (letter(first), letter(last), first.parse(), last.parse())
        {
            (Some(from), Some(to), ..) if from <= to => (from, to, None),
            (Some(_), Some(_), ..) => return Err("it ends before it starts"),
            (.., Ok(from), Ok(to)) if first.len() == 1 || !first.starts_with('0') => {
                (from, to, Some(0))
            }
            (.., Ok(from), Ok(to)) if first.len() == last.len() => (from, to, Some(first.len())),
            (.., Ok(_), Ok(_)) => return Err("with leading zeros, both ends need the same length"),
            _ => return Err("both ends must be numbers, or both single letters"),
        };
        Ok(Self {
            first,
            last,
            stride,
            width,
        })
    }

    fn len(&self) -> usize {
        let span = self.last.checked_sub(self.first);
        span.map_or(0, |span| (span / self.stride).saturating_add(1))
    }

    fn item(&self, index: usize) -> String {
        let value = self.first + index * self.stride;
        match self.width {
            Some(width) => format!("{value:0width$}"),
            None => LETTERS[value..=value].to_owned(),
        }
    }
}
