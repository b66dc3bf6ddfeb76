//! The `winvoke` command again, inside this package, so that Cargo rebuilds it for the tests.
//! Started under the name of one of the library's examples, it is that example. As `library`, it
//! makes one call through the library.

use std::error::Error;
use std::process::{ExitCode, Termination};

use serde_json::{Value, json};
use winvoke_cli::{Project, ProjectOptions};
use winvoke_executor::Task;

#[path = "../../../cli/examples/extend.rs"]
mod extend;
#[path = "../../../cli/examples/harness.rs"]
mod harness;

fn main() -> ExitCode {
    let name = std::env::args_os().next().unwrap_or_default();
    match name.to_str() {
        Some("extend") => extend::main().report(),
        Some("harness") => harness::main().report(),
        Some("library") => call_through_library().report(),
        _ => winvoke_cli::main(),
    }
}

/// Its argument is JSON with `host`, `module` and `args`.
#[tokio::main]
async fn call_through_library() -> Result<(), Box<dyn Error>> {
    let call: Value = serde_json::from_str(&std::env::args().nth(1).unwrap_or_default())?;
    let text = |name: &str| call[name].as_str().unwrap_or_default();
    let mut host = Project::load(&ProjectOptions::default())?.host(text("host"))?;
    let mut task = Task::new(text("module"));
    task.args = serde_json::from_value(call["args"].clone())?;
    let result = host.run(task).await;
    host.close().await;
    println!("{}", json!({"result": result?.values()}));
    Ok(())
}
