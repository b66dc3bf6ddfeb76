//! Which files are measured.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use winvoke_conventions::paths::{absolute, normalise};

use crate::{Error, ErrorKind, SourceFile, SourceKind};

const ANY_CASE: MatchOptions = MatchOptions {
    case_sensitive: false,
    require_literal_separator: false,
    require_literal_leading_dot: false,
};

/// Chooses modules and PowerShell utils. The default takes all that are not built in.
#[derive(Clone, Debug, Default)]
pub struct CoverageFilter(Vec<Pattern>);

impl CoverageFilter {
    /// Takes the files whose full name, path or folder matches a glob, in any letter case. `*` also
    /// matches `/`, and a relative path starts in the current folder. No globs give the default.
    pub fn new(globs: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Error> {
        let current = std::env::current_dir().unwrap_or_default();
        let current = PathBuf::from(Pattern::escape(&current.to_string_lossy()));
        let mut patterns = Vec::new();
        for glob in globs {
            let glob = glob.as_ref();
            for text in [glob, &normalise(&current.join(glob)).to_string_lossy()] {
                patterns.push(Pattern::new(text).map_err(|error| {
                    Error::new(
                        ErrorKind::Coverage,
                        format!("the coverage filter {glob:?} is invalid: {}", error.msg),
                        "write a glob such as 'library/*'; a literal [ is written [[]",
                    )
                })?);
            }
        }
        Ok(Self(patterns))
    }

    pub(super) fn takes(&self, file: &SourceFile) -> bool {
        if file.kind() == SourceKind::CSharpUtil {
            return false;
        }
        if self.0.is_empty() {
            return file.path().is_some();
        }
        let paths = file
            .path()
            .map(|path| [normalise(&absolute(path)), real_path(path)]);
        let places = paths.iter().flatten().flat_map(|path| path.ancestors());
        let mut names = places.chain([Path::new(file.name())]);
        names.any(|name| {
            let name = name.to_string_lossy();
            self.0.iter().any(|glob| glob.matches_with(&name, ANY_CASE))
        })
    }
}

/// The same for one file, however the search paths were written.
pub(super) fn real_path(path: &Path) -> PathBuf {
    path.canonicalize()
        .unwrap_or_else(|_| normalise(&absolute(path)))
}
