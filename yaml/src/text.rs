use std::fs::File;
use std::path::Path;

use winvoke_conventions::text::{self, ReadError};

use crate::{Error, Position, limits};

/// Reads a text file of at most 64 MiB, saved as UTF-8, or as UTF-16 with a byte order mark.
pub fn read_text(path: &Path) -> Result<String, Error> {
    decode(&read_bytes(path)?, &path.display().to_string())
}

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    let file = File::open(path).map_err(ReadError::from);
    file.and_then(|file| text::read_bytes(file, limits::MAX_BYTES))
        .map_err(|error| explain(error, &path.display().to_string()))
}

pub(crate) fn decode(bytes: &[u8], origin: &str) -> Result<String, Error> {
    (text::decode(bytes).intact()).map_err(|error| explain(error, origin))
}

fn explain(error: ReadError, origin: &str) -> Error {
    match error {
        ReadError::Io(error) => Error::in_file(origin, format!("cannot read the file: {error}"))
            .with_hint("check the path and its permissions"),
        ReadError::TooLarge(_) => limits::too_large(origin),
        ReadError::Damaged { line, column } => Error::at(
            &Position::new(origin, line, column),
            "the text is not valid UTF-8",
        )
        .with_hint("save the file with the encoding UTF-8"),
    }
}
