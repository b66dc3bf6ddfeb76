//! `winvoke coverage`: merges collected line hits, and writes reports of them.

mod ansible_test;
mod cobertura;
mod files;
mod html;
mod lcov;
mod merge;
mod report;
mod summary;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use clap::Args;
use glob::{MatchOptions, Pattern, PatternError};

use crate::failure::{Exit, Failure, Result};
use crate::output::Console;
use merge::CoverageMerger;
use report::{Report, ReportedFile};

#[derive(Args)]
pub(crate) struct CoverageCommand {
    /// Folders that --coverage filled, or data files from them
    #[arg(required = true, value_name = "DATA")]
    data: Vec<PathBuf>,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
    /// Write one HTML page with the annotated source
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write LCOV
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
    /// Write Cobertura XML
    #[arg(long, value_name = "FILE")]
    cobertura: Option<PathBuf>,
    /// Write ansible-test's JSON into a folder, normally tests/output/coverage
    #[arg(long, value_name = "FOLDER")]
    ansible_test: Option<PathBuf>,
    /// Keep only files that match, such as 'plugins/*'. May be repeated
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    include: Vec<Pattern>,
    /// Leave out files that match. May be repeated
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    omit: Vec<Pattern>,
    /// Exit with 2 if less than this share of all lines ran
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_under: Option<f64>,
}

type Render = fn(&Report) -> io::Result<Vec<u8>>;

impl CoverageCommand {
    pub(super) fn execute(self, console: &mut Console) -> Result<Exit> {
        let report = self.report(console)?;
        self.write_files(&report, console)?;
        let summary = if self.json {
            summary::as_json(&report).to_string()
        } else {
            summary::as_table(&report)
        };
        console.print(&summary, None);

        let total = report.tally();
        match self.fail_under {
            Some(least) if total.percent() < least => Err(Failure::new(
                Exit::HostFailed,
                format!("Coverage is {total}, and --fail-under asks for {least}%"),
            )),
            _ => Ok(Exit::Success),
        }
    }

    fn report(&self, console: &mut Console) -> Result<Report> {
        let root = env::current_dir()
            .and_then(fs::canonicalize)
            .map_err(|error| {
                let cause = format!("Cannot find the current folder: {error}");
                Failure::error(cause).hint("Change to your project's folder.")
            })?;
        let mut merger = CoverageMerger::new(root);
        for file in files::find_data(&self.data, console)? {
            merger.add(&file)?;
        }
        if merger.is_empty() {
            return Err(Failure::error("The coverage data holds no module or util")
                .hint("Collect again with a --coverage-filter that matches, or with none."));
        }
        let report = merger.finish(|source| self.wants(source));
        if report.sources.is_empty() {
            return Err(Failure::error("--include and --omit leave no file")
                .hint("Run without them to see the paths and names that they can match."));
        }
        console.warn_all(&report.warnings);
        Ok(report)
    }

    fn wants(&self, source: &ReportedFile) -> bool {
        let any_case = MatchOptions {
            case_sensitive: false,
            ..MatchOptions::new()
        };
        let paths = [
            source.path.as_deref(),
            source.relative.as_deref(),
            Some(Path::new(&source.name)),
        ];
        let matches = |glob: &Pattern| {
            let mut paths = paths.iter().flatten().flat_map(|path| path.ancestors());
            paths.any(|path| glob.matches_path_with(path, any_case))
        };
        (self.include.is_empty() || self.include.iter().any(matches))
            && !self.omit.iter().any(matches)
    }

    fn write_files(&self, report: &Report, console: &mut Console) -> Result<()> {
        let in_folder = |folder: &PathBuf| folder.join(ansible_test::FILE_NAME);
        let by_path: [(_, Render); 3] = [
            (self.lcov.clone(), lcov::render),
            (self.cobertura.clone(), cobertura::render),
            (
                self.ansible_test.as_ref().map(in_folder),
                ansible_test::render,
            ),
        ];
        if by_path.iter().any(|(path, _)| path.is_some()) {
            check_paths(report, console)?;
        }
        let html: (_, Render) = (self.html.clone(), html::render);
        let mut outputs = files::Outputs::default();
        for (path, render) in by_path.into_iter().chain([html]) {
            if let Some(path) = path {
                outputs.prepare(&path, || render(report))?;
            }
        }
        outputs.commit()
    }
}

/// Tools open the paths in these formats, and stop at one that is not there.
fn check_paths(report: &Report, console: &mut Console) -> Result<()> {
    const FORMATS: &str = "LCOV, Cobertura and ansible-test's JSON";
    let unnamed = report.sources.iter().filter(|it| it.tool_path().is_none());
    let labels: Vec<String> = unnamed.map(ReportedFile::label).collect();
    if labels.is_empty() {
        return Ok(());
    }
    let cause = format!(
        "{FORMATS} leave out files that are built in, or whose path has a control character: {}",
        labels.join(", ")
    );
    if labels.len() == report.sources.len() {
        return Err(
            Failure::error(format!("{cause}. No other file was measured"))
                .hint("Use --html or --json, which show every file."),
        );
    }
    console.warn(&cause);
    Ok(())
}

/// A shell completes a folder as `./plugins/`.
fn glob(text: &str) -> Result<Pattern, PatternError> {
    Pattern::new(text.trim_start_matches("./").trim_end_matches('/'))
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).parse().ok();
    number
        .filter(|number| (0.0..=100.0).contains(number))
        .ok_or("give a number from 0 to 100")
}
