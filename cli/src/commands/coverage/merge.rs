//! Adds up the hits of many runs, but never across different texts of one file.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use winvoke_conventions::text;
use winvoke_executor::{CoverageData, CoveredFile};

use super::report::{Report, ReportedFile, counted};
use crate::failure::{Exit, Failure, Result};

/// No module is this large, so a file that is need not be read to compare it.
const MAX_SOURCE_BYTES: u64 = 256 << 20;

pub(super) struct CoverageMerger {
    root: PathBuf,
    hosts: BTreeSet<String>,
    data_files: usize,
    /// For each file, its versions by their text.
    files: BTreeMap<FileIdentity, HashMap<String, Version>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum FileIdentity {
    Path(PathBuf),
    BuiltIn(String),
}

struct Version {
    name: String,
    hits: BTreeMap<u32, u64>,
    runs: usize,
    /// When its latest data file was written, and that file's turn, which settles a tie.
    latest: (SystemTime, usize),
}

impl CoverageMerger {
    pub(super) fn new(root: PathBuf) -> Self {
        Self {
            root,
            hosts: BTreeSet::new(),
            data_files: 0,
            files: BTreeMap::new(),
        }
    }

    pub(super) fn add(&mut self, path: &Path) -> Result<()> {
        let data = CoverageData::read(path).map_err(|error| Failure {
            exit: Exit::Error,
            ..error.into()
        })?;
        let written = fs::metadata(path).and_then(|file| file.modified());
        self.data_files += 1;
        self.hosts.insert(data.host);
        for file in data.files {
            self.add_file(file, *written.as_ref().unwrap_or(&SystemTime::UNIX_EPOCH));
        }
        Ok(())
    }

    fn add_file(&mut self, file: CoveredFile, written: SystemTime) {
        let identity = match file.path {
            // The data may come from another machine, where alone the path exists.
            Some(path) => FileIdentity::Path(fs::canonicalize(&path).unwrap_or(path)),
            None => FileIdentity::BuiltIn(file.name.clone()),
        };
        let latest = (written, self.data_files);
        let versions = self.files.entry(identity).or_default();
        let version = versions.entry(plain(&file.text)).or_insert(Version {
            name: file.name,
            hits: BTreeMap::new(),
            runs: 0,
            latest,
        });
        version.runs += 1;
        version.latest = version.latest.max(latest);
        for (line, hits) in file.lines {
            let sum = version.hits.entry(line).or_default();
            *sum = sum.saturating_add(hits);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Keeps one version of each wanted file: the one on disk, or else the newest.
    pub(super) fn finish(self, wanted: impl Fn(&ReportedFile) -> bool) -> Report {
        let (mut sources, mut warnings) = (Vec::new(), Vec::new());
        for (identity, versions) in self.files {
            let path = match identity {
                FileIdentity::Path(path) => Some(path),
                FileIdentity::BuiltIn(_) => None,
            };
            let on_disk = path.as_deref().and_then(current_text);
            let is_current = |text: &String| on_disk.as_ref() == Some(text);
            let runs: usize = versions.values().map(|version| version.runs).sum();
            let chosen = versions
                .into_iter()
                .max_by_key(|(text, version)| (is_current(text), version.latest));
            let Some((text, version)) = chosen else {
                continue;
            };
            let relative = path
                .as_ref()
                .and_then(|it| it.strip_prefix(&self.root).ok());
            let source = ReportedFile {
                relative: relative.map(Path::to_owned),
                path,
                name: version.name,
                text,
                hits: version.hits,
            };
            if wanted(&source) {
                let is_current = is_current(&source.text);
                warnings.extend(doubts(&source, runs - version.runs, is_current));
                sources.push(source);
            }
        }
        Report {
            root: self.root,
            hosts: self.hosts,
            data_files: self.data_files,
            sources,
            warnings,
        }
    }
}

/// Why the figures of `source` may not be what the user expects.
fn doubts(source: &ReportedFile, runs_left_out: usize, is_current: bool) -> Vec<String> {
    let label = source.label();
    let mut doubts = Vec::new();
    if runs_left_out > 0 {
        let kept = if is_current {
            "the text on disk"
        } else {
            "the newest text"
        };
        doubts.push(format!(
            "{label} changed between runs. The report is for {kept}, and leaves out its hits in {}.",
            counted(runs_left_out, "data file")
        ));
    }
    if source.path.is_some() && !is_current {
        doubts.push(format!(
            "{label} has changed or gone since it ran. Line numbers are those of the text that ran."
        ));
    }
    doubts
}

fn current_text(path: &Path) -> Option<String> {
    let text = path.is_file().then(|| text::read(path, MAX_SOURCE_BYTES))?;
    Some(plain(&text.ok()?.text))
}

/// Texts that differ only in a BOM or in their line endings have the same lines.
fn plain(text: &str) -> String {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    text.replace("\r\n", "\n").replace('\r', "\n")
}
