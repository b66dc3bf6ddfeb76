//! Python plugins that act without being named, or that take the place of a built-in one.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use winvoke_conventions::{paths, pattern, text};
use winvoke_template::Text;
use winvoke_yaml::Position;

use super::{FindingKind, Survey};

/// The table that a file of filters or tests gives Ansible, to the end of its method.
static TABLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)def (?:filters|tests)\(.*?(?:\n\s*(?:def|class) |\z)"));
static KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r#"['"](\w+)['"]\s*:"#));
/// Every release of winvoke starts its own connection plugins with this.
const OWN_PLUGIN: &str = "# Written by `winvoke plugin install`.";

impl Survey<'_> {
    pub(super) fn plugin_folders(&mut self) {
        let (modules, config) = (&self.loader.modules, self.loader.vars.config());
        if config.becomes {
            self.become_method(&config.become_method.as_str().into());
        }
        let sources = config.inventory_sources();
        let folders = sources
            .iter()
            .map(Path::new)
            .flat_map(|source| source.ancestors().take(2));
        let beside_inventory =
            folders.flat_map(|folder| paths::children(&folder.join("vars_plugins")));
        let beside_inventory = beside_inventory
            .filter(|(name, _)| name.ends_with(".py"))
            .map(|(_, path)| path);
        for file in modules.plugins("vars").into_iter().chain(beside_inventory) {
            self.note(FindingKind::Vars, file.to_string_lossy(), None, true);
        }
        for file in modules.plugins("callback") {
            self.note(FindingKind::Callback, file.to_string_lossy(), None, false);
        }
        for (sort, kind) in [
            ("filter", FindingKind::Filter),
            ("test", FindingKind::Test),
            ("lookup", FindingKind::Lookup),
            ("connection", FindingKind::Connection),
            ("become", FindingKind::Become),
            ("strategy", FindingKind::Strategy),
        ] {
            for file in modules.plugins(sort) {
                for name in self.replaced_by(&file, kind) {
                    self.note(
                        kind,
                        name,
                        Some(&Position::new(&file.to_string_lossy(), 1, 1)),
                        true,
                    );
                }
            }
        }
    }

    /// The names in a file of plugins that winvoke has too, and that may be in use.
    fn replaced_by(&self, file: &Path, kind: FindingKind) -> Vec<String> {
        let source = text::read(file, text::MIB)
            .map(|read| read.text)
            .unwrap_or_default();
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let has = |call: String| {
            (self.loader.vars.templar())
                .check(&Text::trusted(call, Position::new("", 1, 1)), true)
                .is_empty()
        };
        let keys = TABLE
            .find_iter(&source)
            .flat_map(|table| KEY.captures_iter(table.as_str()));
        let keys = keys.map(|found| found[1].to_owned());
        let is_built_in = match kind {
            FindingKind::Filter => return keys.filter(|name| has(format!("0 | {name}"))).collect(),
            FindingKind::Test => return keys.filter(|name| has(format!("0 is {name}"))).collect(),
            FindingKind::Lookup => has(format!("lookup({stem:?})")),
            _ => {
                !source.starts_with(OWN_PLUGIN)
                    && [
                        "free", "linear", "local", "psrp", "runas", "ssh", "sudo", "winrm",
                    ]
                    .contains(&&*stem)
            }
        };
        Vec::from_iter(is_built_in.then(|| stem.into_owned()))
    }
}
