//! `winvoke manifest`: the files that a module needs on the host.

use clap::Args;
use serde_json::{Value, json};
use winvoke_executor::{Manifest, SourceFile};

use crate::failure::{Exit, Result};
use crate::flags::LibraryFlags;
use crate::output::Console;
use winvoke_controller::Config;

const SHORT_HASH: usize = 12;

#[derive(Args)]
pub(crate) struct ShowManifest {
    /// The module, such as win_ping or ansible.windows.win_file
    module: String,
    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    library: LibraryFlags,
}

impl ShowManifest {
    pub(super) fn execute(self, config: Config, console: &mut Console) -> Result<Exit> {
        let library = self.library.open(config);
        let manifest = library.manifest(&self.module)?;
        console.warn_all(manifest.warnings());
        let text = if self.json {
            as_json(&manifest).to_string()
        } else {
            as_table(&manifest)
        };
        console.print(&text, None);
        Ok(Exit::Success)
    }
}

fn as_json(manifest: &Manifest) -> Value {
    let describe = |file: &SourceFile| {
        json!({
            "name": file.name(),
            "kind": file.kind(),
            "bytes": file.text().len(),
            "sha256": file.sha256(),
            "path": file.path().map(|path| path.to_string_lossy()),
        })
    };
    let files: Vec<Value> = manifest.files().map(describe).collect();
    json!({"module": manifest.name(), "files": files, "warnings": manifest.warnings()})
}

fn as_table(manifest: &Manifest) -> String {
    let mut rows = vec![["NAME", "KIND", "BYTES", "SHA-256", "SOURCE"].map(String::from)];
    rows.extend(manifest.files().map(|file| {
        [
            file.name().to_owned(),
            file.kind().to_string(),
            file.text().len().to_string(),
            file.sha256().chars().take(SHORT_HASH).collect(),
            file.path()
                .map_or("built in".into(), |path| path.display().to_string()),
        ]
    }));
    let [names, kinds, sizes] = [0, 1, 2].map(|column| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    });
    let lines = rows.iter().map(|[name, kind, size, hash, source]| {
        format!("{name:names$}  {kind:kinds$}  {size:>sizes$}  {hash:SHORT_HASH$}  {source}\n")
    });
    lines.collect()
}
