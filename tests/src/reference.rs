//! Ansible's answers, kept under `.cache` because each takes seconds.

use std::env;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{Ansible, Call, Placeholders, Tier, remembered, remote, tools};

/// What Ansible registers for some calls on a fresh host.
pub struct Reference {
    name: String,
    tier: Tier,
    modules: Vec<PathBuf>,
    module_utils: Vec<PathBuf>,
    inputs: Vec<PathBuf>,
    placeholders: Placeholders,
}

impl Reference {
    /// `name` begins the name of the file in `.cache/remembered`.
    pub fn new(name: &str, tier: Tier) -> Self {
        Self {
            name: name.to_owned(),
            tier,
            modules: Vec::new(),
            module_utils: Vec::new(),
            inputs: Vec::new(),
            placeholders: Placeholders::default(),
        }
    }

    /// Adds a folder of modules.
    pub fn modules(mut self, folder: PathBuf) -> Self {
        self.modules.push(folder);
        self
    }

    /// Adds a folder of module utils.
    pub fn module_utils(mut self, folder: PathBuf) -> Self {
        self.module_utils.push(folder);
        self
    }

    /// Names another file or folder that the answers depend on.
    pub fn depends_on(mut self, path: PathBuf) -> Self {
        self.inputs.push(path);
        self
    }

    /// Sets the placeholders that calls use besides `@TEMP@`.
    pub fn placeholders(mut self, placeholders: Placeholders) -> Self {
        self.placeholders = placeholders;
        self
    }

    /// One result for each call, with placeholders in both. A real host is asked every time.
    pub fn results(&self, calls: &[Call]) -> Vec<Value> {
        if remote::inventory().is_some() {
            return self.ask(calls);
        }
        let question = format!(
            "{:?}{}{}",
            self.tier,
            json!(calls),
            include_str!("ansible.rs")
        );
        let host = ["winvoke_host", "wine"].map(|part| tools::root().join("tests/host").join(part));
        let inputs = [&host[..], &self.modules, &self.module_utils, &self.inputs].concat();
        let answers = remembered(&self.name, &question, &inputs, || self.ask(calls).into());
        serde_json::from_value(answers).expect("a list of results")
    }

    fn ask(&self, calls: &[Call]) -> Vec<Value> {
        let host = self.tier.start();
        let placeholders = self.placeholders.clone().on(&host);
        let calls: Vec<_> = calls.iter().map(|call| placeholders.fill(call)).collect();
        let joined = |folders| env::join_paths(folders).expect("paths without colons");
        let mut ansible = Ansible::new(&host);
        for (variable, folders) in [
            ("ANSIBLE_LIBRARY", &self.modules),
            ("ANSIBLE_MODULE_UTILS", &self.module_utils),
        ] {
            if !folders.is_empty() {
                ansible = ansible.env(variable, joined(folders));
            }
        }
        let results = ansible.run(&calls).into_iter();
        (results.map(|result| placeholders.restore(&result.into()))).collect()
    }
}
