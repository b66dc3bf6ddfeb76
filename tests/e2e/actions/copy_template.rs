//! `win_template` beside Ansible's, byte for byte.

use std::collections::BTreeMap;
use std::sync::Arc;

use regex::Regex;
use serde_json::Value;
use winvoke_controller::TaskSources;
use winvoke_executor::SearchPaths;
use winvoke_template::{Scope, Templar};
use winvoke_tests::{Call, Placeholders, Reference, TestHost, Tier, tools};

use crate::modules::differential::{differences, registered};

/// Ansible copies from a temporary folder, and names that.
fn mask_source(result: &Value) -> Value {
    let folder = Regex::new(r#""/[^"]*/ansible-local-[^"]*/"#).unwrap();
    serde_json::from_str(&folder.replace_all(&result.to_string(), "\"@SRC@/")).unwrap()
}

fn opening(message: &str) -> &str {
    message.split(':').next().unwrap()
}

#[tokio::test]
#[ignore = "needs Wine: scripts/test-wine"]
async fn rendered_files_match_ansibles() {
    let calls = std::fs::read_to_string(tools::fixture("template/calls.toml")).unwrap();
    let calls: BTreeMap<String, Vec<Call>> = toml::from_str(&calls).unwrap();
    let (templates, library) = (
        tools::fixture("template/templates"),
        tools::fixture("template/library"),
    );
    let placeholders = Placeholders::default().with("@SRC@", templates.to_str().unwrap());
    let theirs = Reference::new("win_template", Tier::Wine)
        .modules(library.clone())
        .depends_on(templates)
        .placeholders(placeholders.clone())
        .results(&calls["calls"]);
    assert_eq!(
        theirs.last().unwrap()["files"].as_object().unwrap().len(),
        3
    );

    let host = TestHost::start_wine();
    let placeholders = placeholders.on(&host);
    let mut paths = SearchPaths::default();
    paths.modules.push(library);
    let mut session = host.session_with(paths);
    let variables =
        indexmap::IndexMap::from([("inventory_hostname".to_owned(), host.name().into())]);
    let sources = Arc::new(TaskSources {
        templar: Templar::default(),
        scope: Scope::new(variables),
        vault: Default::default(),
    });

    let mut problems = Vec::new();
    for (index, (call, theirs)) in calls["calls"].iter().zip(&theirs).enumerate() {
        let mut task = placeholders.fill(call).task();
        task.sources = Some(sources.clone());
        match session.run(&task).await {
            Ok(ours) => {
                let ours = placeholders.restore(&registered(&ours));
                problems.extend(differences(
                    &format!("call {index}"),
                    Some(&mask_source(theirs)),
                    Some(&ours),
                ));
            }
            // Ansible's message goes on with raw line breaks.
            Err(error)
                if opening(&error.to_string())
                    == opening(theirs["msg"].as_str().unwrap_or_default()) => {}
            Err(error) => problems.push(format!("call {index}: {error}, but Ansible: {theirs}")),
        }
    }
    session.close().await;
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}
