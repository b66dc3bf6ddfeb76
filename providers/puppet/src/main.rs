//! Generates a Puppet module from PowerShell resources.

mod definition;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use clap::Parser;
use serde_json::json;
use winvoke_provider_client::{Resource, Result};

const SHARED: &str = "lib/puppet_x/winvoke.rb";

/// Generates a Puppet module with a type and a provider for each PowerShell resource.
#[derive(Parser)]
#[command(version)]
struct PuppetCommandLine {
    /// Resource files, or folders of them
    #[arg(required = true)]
    resources: Vec<PathBuf>,
    /// The module's folder, such as modules/settings. Its `lib` is replaced
    #[arg(short, long, value_name = "FOLDER")]
    module: PathBuf,
}

/// Agents receive only `lib`, so the scripts go there too.
fn files(resources: &[Resource]) -> Result<Vec<(String, Vec<u8>)>> {
    let mut files = vec![(SHARED.to_owned(), include_str!("../ruby/winvoke.rb").into())];
    for resource in resources {
        let name = &resource.name;
        let fill = |ruby: &str| {
            ruby.replace("RESOURCE_NAME", name)
                .replace("ResourceClass", &resource.class_name())
        };
        let script = fs::read(&resource.file)
            .map_err(|error| format!("Cannot read {}: {error}", resource.file.display()))?;
        files.extend([
            (
                format!("lib/puppet/type/{name}.rb"),
                fill(include_str!("../ruby/type.rb")).into(),
            ),
            (
                format!("lib/puppet/provider/{name}/{name}.rb"),
                fill(include_str!("../ruby/provider.rb")).into(),
            ),
            (
                format!("lib/puppet_x/winvoke/{name}.json"),
                format!("{:#}\n", definition::definition(resource)?).into(),
            ),
            (format!("lib/puppet_x/winvoke/{name}.ps1"), script),
        ]);
    }
    Ok(files)
}

fn write(module: &Path, name: &str, files: &[(String, Vec<u8>)]) -> io::Result<()> {
    fs::create_dir_all(module)?;
    let draft = tempfile::tempdir_in(module)?;
    for (path, content) in files {
        let path = draft.path().join(path);
        fs::create_dir_all(path.parent().unwrap_or(draft.path()))?;
        fs::write(path, content)?;
    }
    let lib = module.join("lib");
    if lib.exists() {
        fs::rename(&lib, draft.path().join("old"))?;
    }
    fs::rename(draft.path().join("lib"), lib)?;
    let metadata = module.join("metadata.json");
    if !metadata.exists() {
        let about = json!({"name": format!("local-{name}"), "version": "0.1.0", "author": "local",
            "summary": "PowerShell resources", "license": "proprietary", "source": "", "dependencies": []});
        fs::write(metadata, format!("{about:#}\n"))?;
    }
    Ok(())
}

fn generate(PuppetCommandLine { resources, module }: PuppetCommandLine) -> Result<()> {
    let shown = module.display();
    let name = module.file_name().unwrap_or_default().to_string_lossy();
    let is_plain = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '_';
    if !name.starts_with(|it: char| it.is_ascii_lowercase()) || !name.chars().all(is_plain) {
        return Err(format!(
            "Puppet does not load a module called '{name}'. Use lower-case letters, digits and `_`."
        ));
    }
    if module.join("lib").exists() && !module.join(SHARED).exists() {
        return Err(format!(
            "{shown} has a `lib` of its own, which would be lost. Name another folder."
        ));
    }
    let resources = Resource::read_all(&resources)?;
    if resources.is_empty() {
        return Err("There is no .ps1 file there. Name a resource file, or its folder.".into());
    }
    write(&module, &name, &files(&resources)?)
        .map_err(|error| format!("Cannot write {shown}: {error}"))?;
    let types = Vec::from_iter(resources.iter().map(|it| it.name.as_str())).join(", ");
    println!("Wrote {shown}, with the types: {types}");
    Ok(())
}

fn main() -> ExitCode {
    let Err(error) = generate(PuppetCommandLine::parse()) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("[ERROR]: {error}");
    ExitCode::FAILURE
}
