//! `--junit`: a suite for each play, and a case for each task on each host.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use quick_xml::events::{BytesDecl, BytesText, Event as Xml};
use quick_xml::writer::Writer;
use tempfile::NamedTempFile;
use winvoke_playbook::{Event, HostResult, Status};

use crate::failure::{Failure, Result};
use crate::output::plain_text;
use winvoke_conventions::paths;
use winvoke_conventions::python::JsonStyle;

pub(crate) struct Junit {
    path: PathBuf,
    draft: NamedTempFile,
    suites: Vec<(String, Vec<Case>)>,
    /// The name and place of this play's tasks.
    tasks: HashMap<u64, (String, String)>,
}

struct Case {
    name: String,
    place: String,
    seconds: f64,
    /// The element's name, its message and its text.
    verdict: Option<(&'static str, String, String)>,
}

impl Junit {
    /// Fails now if the report could not be written later.
    pub(crate) fn create(typed: &str) -> Result<Self> {
        let path = paths::expand(typed);
        let folder = path.parent().filter(|folder| *folder != Path::new(""));
        #[cfg_attr(not(unix), expect(unused_mut))]
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let draft = match path.is_dir() {
            true => Err(io::ErrorKind::IsADirectory.into()),
            false => builder.tempfile_in(folder.unwrap_or(Path::new("."))),
        };
        Ok(Self {
            draft: draft.map_err(|error| unwritable(&path, &error))?,
            path,
            suites: Vec::new(),
            tasks: HashMap::new(),
        })
    }

    pub(super) fn note(&mut self, event: &Event) {
        match event {
            Event::PlayStart { name, .. } => {
                self.tasks.clear();
                self.suites.push((name.clone(), Vec::new()));
            }
            Event::TaskStart {
                id, name, position, ..
            } => {
                let place = format!("{}:{}", position.origin(), position.line());
                self.tasks.insert(*id, (name.clone(), place));
            }
            Event::Result(result) => {
                let (name, place) = self.tasks.get(&result.task_id).cloned().unwrap_or_default();
                self.add(Case {
                    name: format!("[{}] {name}", result.host),
                    place,
                    seconds: result.duration.as_secs_f64(),
                    verdict: verdict(result),
                });
            }
            Event::Error(error) => self.add(Case {
                name: "the playbook".into(),
                place: String::new(),
                seconds: 0.0,
                verdict: Some(("error", Failure::from(error.clone()).cause, String::new())),
            }),
            _ => {}
        }
    }

    pub(super) fn save(mut self) -> Result<()> {
        let written = self.render().and_then(|xml| self.draft.write_all(&xml));
        let saved = written.and_then(|()| Ok(self.draft.persist(&self.path)?));
        saved
            .map(drop)
            .map_err(|error| unwritable(&self.path, &error))
    }

    fn add(&mut self, case: Case) {
        match self.suites.last_mut() {
            Some((_, cases)) => cases.push(case),
            None => self.suites.push((String::new(), vec![case])),
        }
    }

    fn render(&self) -> io::Result<Vec<u8>> {
        let mut xml = Writer::new_with_indent(Vec::new(), b' ', 2);
        xml.write_event(Xml::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        xml.create_element("testsuites")
            .write_inner_content(|xml| {
                self.suites
                    .iter()
                    .try_for_each(|(name, cases)| write_suite(xml, name, cases))
            })?;
        Ok(xml.into_inner())
    }
}

fn write_suite(xml: &mut Writer<Vec<u8>>, name: &str, cases: &[Case]) -> io::Result<()> {
    let verdicts = || cases.iter().filter_map(|case| case.verdict.as_ref());
    let count = |kind| {
        verdicts()
            .filter(|verdict| verdict.0 == kind)
            .count()
            .to_string()
    };
    let seconds = cases.iter().fold(0.0, |sum, case| sum + case.seconds);
    xml.create_element("testsuite")
        .with_attributes([
            ("name", &*legal(name)),
            ("tests", &cases.len().to_string()),
            ("failures", &count("failure")),
            ("errors", &count("error")),
            ("skipped", &count("skipped")),
            ("time", &format!("{seconds:.3}")),
        ])
        .write_inner_content(|xml| cases.iter().try_for_each(|case| write_case(xml, case)))
        .map(drop)
}

fn write_case(xml: &mut Writer<Vec<u8>>, case: &Case) -> io::Result<()> {
    let element = xml
        .create_element("testcase")
        .with_attribute(("name", &*legal(&case.name)))
        .with_attribute(("classname", &*legal(&case.place)))
        .with_attribute(("time", &*format!("{:.3}", case.seconds)));
    let Some((kind, message, details)) = &case.verdict else {
        return element.write_empty().map(drop);
    };
    let written = element.write_inner_content(|xml| {
        xml.create_element(*kind)
            .with_attribute(("message", &*legal(message)))
            .write_text_content(BytesText::new(&legal(details)))
            .map(drop)
    });
    written.map(drop)
}

fn verdict(result: &HostResult) -> Option<(&'static str, String, String)> {
    let field = |name| result.values.get(name).map(plain_text).unwrap_or_default();
    let kind = match result.status {
        Status::Skipped => return Some(("skipped", field("skip_reason"), String::new())),
        Status::Failed if !result.ignored => "failure",
        Status::Unreachable if !result.ignored => "error",
        _ => return None,
    };
    Some((
        kind,
        field("msg"),
        JsonStyle::INDENTED.write(&result.values.clone().into()),
    ))
}

/// XML cannot hold most control characters, even escaped.
fn legal(text: &str) -> String {
    let illegal = |one: char| {
        (one.is_control() && !matches!(one, '\n' | '\t')) || matches!(one, '\u{fffe}' | '\u{ffff}')
    };
    text.replace(illegal, " ")
}

fn unwritable(path: &Path, error: &io::Error) -> Failure {
    Failure::error(format!(
        "Cannot write the report {}: {error}",
        path.display()
    ))
    .hint("Give --junit a file in a folder that you can write to.")
}
