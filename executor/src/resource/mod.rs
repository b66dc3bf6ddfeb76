//! A resource: a PowerShell file that declares attributes, and reads and changes their state.
//!
//! The controller checks the arguments. `run.ps1` compares, and calls the file's functions.

mod attribute;
mod declaration;
mod literal;

use serde_json::{Map, Value, json};

use self::attribute::{AttributeKind, DeclaredAttribute};
use crate::actions::object;
use crate::{Error, Options, SourceFile, Task};

/// The number on a resource file's `#WinvokeResource` line, and in its schema.
const FORMAT: u8 = 1;
const OPTIONS: [&str; 3] = ["state", "assume_changed", "reveal_secrets"];
const STATES: [&str; 5] = ["present", "absent", "created", "gathered", "listed"];
/// The module that runs. The resource's file is one of its utils.
pub(crate) const RUNNER: (&str, &str) = ("winvoke.resource", include_str!("run.ps1"));

#[derive(Debug, Default)]
pub(crate) struct FileResource {
    name: String,
    help: Option<String>,
    attributes: Vec<DeclaredAttribute>,
    lists: bool,
    /// What the user calls the file, and what the host does.
    origin: String,
    script: String,
}

impl FileResource {
    /// `None` if the file is not a resource.
    pub(crate) fn read(file: &SourceFile) -> Result<Option<Self>, Error> {
        let Some(stem) = file.path().and_then(|path| path.file_stem()) else {
            return Ok(None);
        };
        let read = declaration::read(file.text(), &stem.to_string_lossy()).map_err(|mistake| {
            let before = file.text()[..mistake.at].replace("\r\n", "\n");
            let line = 1 + before.matches(['\r', '\n']).count();
            let cause = format!("{}:{line}: {}", file.origin(), mistake.cause);
            Error::module(cause, mistake.hint)
        })?;
        Ok(read.map(|resource| Self {
            origin: file.origin(),
            script: file.as_util().script_name(),
            ..resource
        }))
    }

    pub(crate) fn schema(&self) -> Value {
        let all = || self.attributes.iter();
        json!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": self.name,
            "description": self.help.as_deref().unwrap_or_default(),
            "type": "object",
            "properties": Map::from_iter(all().map(|it| (it.name.clone(), it.schema()))),
            "required": Vec::from_iter(all().filter(|it| it.required).map(|it| &it.name)),
            "additionalProperties": false,
            "x-winvoke-format": FORMAT,
            "x-winvoke-lists": self.lists,
        })
    }

    /// The sections that `winvoke doc` shows.
    pub(crate) fn documentation(&self) -> Value {
        let option = |it: &DeclaredAttribute| {
            let kind = match it.kind {
                AttributeKind::String => "str",
                AttributeKind::Integer => "int",
                AttributeKind::Number => "float",
                AttributeKind::Boolean => "bool",
                AttributeKind::List => "list",
                AttributeKind::Map => "dict",
            };
            let choices = Some(&it.choices).filter(|it| !it.is_empty());
            let mut option = json!({"description": it.help, "type": kind, "required": it.required,
                "default": it.default, "choices": choices});
            option
                .as_object_mut()
                .into_iter()
                .for_each(|it| it.retain(|_, it| !it.is_null()));
            (it.name.clone(), option)
        };
        let settable = self.attributes.iter().filter(|it| !it.read_only);
        let mut options = Map::from_iter(settable.map(option));
        let state = json!({"description": "What to do.", "type": "str", "default": STATES[0], "choices": STATES});
        options.insert("state".into(), state);
        let contains = Map::from_iter(self.attributes.iter().map(option));
        json!({
            "DOCUMENTATION": {"module": self.name, "short_description": self.help, "description": self.help, "options": options},
            "RETURN": {"resource": {"description": "The instance afterwards.", "type": "dict", "contains": contains}},
        })
    }

    /// The task as `run.ps1` takes it.
    pub(crate) fn prepare(&self, task: &Task) -> Result<Task, Error> {
        let options = Options::of(task);
        let settable = || self.attributes.iter().filter(|it| !it.read_only);
        let known = Vec::from_iter(settable().map(|it| it.name.as_str()).chain(OPTIONS));
        let invalid =
            |cause: String, hint: String| Error::task(format!("{}: {cause}", self.name), hint);
        if let [name, ..] = options.unknown(&known)[..] {
            let cause = format!("'{name}' is not an attribute that can be set");
            return Err(invalid(
                cause,
                format!("the options are {}", known.join(", ")),
            ));
        }
        let state = options.text("state").unwrap_or_else(|| STATES[0].into());
        if !STATES.contains(&state.as_str()) {
            return Err(invalid(
                "'state' has an invalid value".into(),
                format!("write one of {}", STATES.join(", ")),
            ));
        }
        if state == "listed" && !self.lists {
            return Err(invalid(
                "it cannot list its instances".into(),
                format!("add Find-Resource to {}", self.origin),
            ));
        }

        let sets = matches!(state.as_str(), "present" | "created");
        let mut values = Map::new();
        for it in settable() {
            let name = &it.name;
            match options.get(name).or(it.default.as_ref()) {
                Some(value) => {
                    let refuse = |wanted| {
                        invalid(
                            format!("'{name}' has an invalid value"),
                            format!("write {wanted}"),
                        )
                    };
                    values.insert(name.clone(), it.accept(value).map_err(refuse)?);
                }
                None if it.required && (sets || it.key && state != "listed") => {
                    return Err(invalid(
                        format!("'{name}' is required"),
                        "give it a value".into(),
                    ));
                }
                None => {}
            }
        }
        let assumed = options
            .get("assume_changed")
            .map_or(Some(json!([])), |it| AttributeKind::List.convert(it));
        let is_given = |name: &Value| name.as_str().is_some_and(|it| values.contains_key(it));
        let assumed = assumed.filter(|it| it.as_array().is_some_and(|it| it.iter().all(is_given)));
        let assumed = assumed.ok_or_else(|| {
            invalid(
                "'assume_changed' has an invalid value".into(),
                "write a list of attributes that have a value in this task".into(),
            )
        })?;
        let mut prepared = task.clone();
        prepared.args = object(json!({
            "state": state,
            "values": values,
            "assume_changed": assumed,
            "reveal_secrets": options.flag("reveal_secrets")?.unwrap_or(false),
            "attributes": self.attributes,
            "file": {"origin": self.origin, "script": self.script},
        }));
        Ok(prepared)
    }
}
