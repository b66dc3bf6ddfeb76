//! `winvoke doc`: a module's own documentation.

mod markup;
mod page;
mod snippet;

use clap::Args;
use serde_json::{Map, Value};
use winvoke_executor::Library;

use crate::failure::{Exit, Failure, Result};
use crate::flags::LibraryFlags;
use crate::output::Console;
use winvoke_controller::Config;

/// Narrower text cannot hold nested options, and wider text is hard to read.
const MIN_WIDTH: usize = 50;
const MAX_WIDTH: usize = 120;

#[derive(Args)]
pub(crate) struct Doc {
    /// Modules, such as win_ping or ansible.windows.win_file; with --list, collections
    #[arg(value_name = "MODULE", required_unless_present = "list")]
    names: Vec<String>,
    /// Print one JSON object
    #[arg(short, long)]
    json: bool,
    /// Print a task to paste into a playbook
    #[arg(short, long, conflicts_with_all = ["json", "list"])]
    snippet: bool,
    /// List the PowerShell modules
    #[arg(short, long)]
    list: bool,
    /// There are no other kinds of plugin.
    #[arg(short = 't', long = "type", hide = true, value_parser = ["module"])]
    _kind: Option<String>,

    #[command(flatten)]
    library: LibraryFlags,
}

impl Doc {
    pub(super) fn execute(self, config: Config, console: &mut Console) -> Result<Exit> {
        let library = self.library.open(config);
        let text = if self.list {
            self.list(&library)?
        } else {
            self.show(&library, console)?
        };
        console.print(&text, None);
        Ok(Exit::Success)
    }

    fn show(&self, library: &Library, console: &mut Console) -> Result<String> {
        let mut modules = Map::new();
        for name in &self.names {
            let documentation = library.documentation(name)?;
            console.warn_all(documentation.warnings());
            modules.insert(name.clone(), documentation.as_json().clone());
        }
        if self.json {
            return Ok(as_json(modules));
        }
        let render = if self.snippet {
            snippet::render
        } else {
            page::render
        };
        let pages = modules.values().map(|module| render(module, width()));
        Ok(pages.collect::<Vec<_>>().join("\n"))
    }

    fn list(&self, library: &Library) -> Result<String> {
        let all = library.module_names();
        let is_in = |module: &str, group: &str| module.starts_with(&format!("{group}."));
        let is_empty = |group: &&String| !all.iter().any(|module| is_in(module, group));
        if let Some(group) = self.names.iter().find(is_empty) {
            let cause = format!("`{group}` is not an installed collection with PowerShell modules");
            return Err(Failure::error(cause)
                .hint("name one such as ansible.windows, or none to list them all"));
        }

        let mut summaries = Map::new();
        for module in all {
            if self.names.is_empty() || self.names.iter().any(|group| is_in(&module, group)) {
                let summary = library.documentation(&module).ok().and_then(|found| {
                    let summary = found.as_json()["doc"]["short_description"].as_str()?;
                    Some(summary.trim().to_owned())
                });
                summaries.insert(module, summary.unwrap_or("UNDOCUMENTED".into()).into());
            }
        }
        if self.json {
            return Ok(as_json(summaries));
        }
        let column = summaries.keys().map(String::len).max().unwrap_or(0);
        let lines = summaries.iter().map(|(module, summary)| {
            format!(
                "{module:column$}  {}\n",
                markup::paragraphs(summary).join(" ")
            )
        });
        Ok(lines.collect())
    }
}

fn as_json(object: Map<String, Value>) -> String {
    let mut value = Value::Object(object);
    value.sort_all_objects();
    format!("{value:#}")
}

fn width() -> usize {
    let asked = std::env::var("COLUMNS").ok();
    let asked = asked.and_then(|columns| columns.parse().ok());
    asked
        .unwrap_or_else(textwrap::termwidth)
        .clamp(MIN_WIDTH, MAX_WIDTH)
}

/// Breaks only at spaces, so that paths and addresses can be copied.
fn wrap(text: &str, width: usize, first: &str, rest: &str) -> String {
    let options = textwrap::Options::new(width)
        .initial_indent(first)
        .subsequent_indent(rest)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(text, options) + "\n"
}

/// The entries of a mapping, by name.
fn sorted(table: &Value) -> Vec<(&String, &Value)> {
    let mut entries: Vec<_> = table.as_object().into_iter().flatten().collect();
    entries.sort_by_key(|(name, _)| *name);
    entries
}
