//! `winvoke resource`: what a resource file declares.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};

use crate::failure::{Exit, Result};
use crate::flags::LibraryFlags;
use crate::output::Console;
use winvoke_controller::Config;

#[derive(Args)]
pub(crate) struct ResourceCommand {
    #[command(subcommand)]
    job: ResourceSubcommand,
}

#[derive(Subcommand)]
enum ResourceSubcommand {
    /// Check a resource file's declaration, and print its attributes as JSON Schema
    #[command(display_name = "winvoke")]
    Schema {
        /// The resource's .ps1 file
        file: PathBuf,
        #[command(flatten)]
        library: LibraryFlags,
    },
}

impl ResourceCommand {
    pub(super) fn execute(self, config: Config, console: &mut Console) -> Result<Exit> {
        let ResourceSubcommand::Schema { file, library } = self.job;
        // With a folder in front, it cannot be taken for a module's name.
        let path = Path::new(".").join(file);
        let path = PathBuf::from_iter(path.components());
        let manifest = library.open(config).manifest(&path.to_string_lossy())?;
        let schema = manifest.resource_schema().unwrap_or_default();
        console.print(&format!("{schema:#}"), None);
        Ok(Exit::Success)
    }
}
