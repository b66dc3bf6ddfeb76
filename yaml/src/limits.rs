//! Bounds that keep time, memory and stack in proportion to the input.

use crate::{Error, Position};

pub(crate) const MAX_BYTES: u64 = 64 << 20;
pub(crate) const MAX_DEPTH: usize = 128;
const MAX_ALIASED_NODES: usize = 2_000_000;
const MAX_ALIASED_BYTES: usize = 128 << 20;

pub(crate) fn check_size(bytes: u64, origin: &str) -> Result<(), Error> {
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    Err(too_large(origin))
}

pub(crate) fn too_large(origin: &str) -> Error {
    let cause = format!("larger than the limit of {} MiB", MAX_BYTES >> 20);
    Error::in_file(origin, cause).with_hint("split it into several files")
}

pub(crate) fn check_depth(depth: usize, position: &Position) -> Result<(), Error> {
    if depth <= MAX_DEPTH {
        return Ok(());
    }
    Err(too_deep(position))
}

pub(crate) fn too_deep(position: &Position) -> Error {
    Error::at(
        position,
        format!("nested more than {MAX_DEPTH} levels deep"),
    )
    .with_hint("flatten the data, or look for brackets that are never closed")
}

/// How large a value is once its aliases are written out.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Extent {
    pub(crate) nodes: usize,
    pub(crate) bytes: usize,
    pub(crate) depth: usize,
}

impl Extent {
    pub(crate) fn add(&mut self, other: Self) {
        self.nodes += other.nodes;
        self.bytes += other.bytes;
        self.depth = self.depth.max(other.depth);
    }

    /// Checks the sum of everything that a document's aliases stand for.
    pub(crate) fn check_aliased(self, position: &Position) -> Result<(), Error> {
        if self.nodes <= MAX_ALIASED_NODES && self.bytes <= MAX_ALIASED_BYTES {
            return Ok(());
        }
        let cause = format!(
            "aliases expand to more than {MAX_ALIASED_NODES} values or {} MiB",
            MAX_ALIASED_BYTES >> 20
        );
        Err(Error::at(position, cause).with_hint("define shared data once, as a variable"))
    }
}
