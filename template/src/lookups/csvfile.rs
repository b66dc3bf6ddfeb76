//! A cell of a table, by the key of its row.

use super::files::read;
use super::options::{LookupOptions, each_term};
use crate::call::PluginCall;
use crate::{Error, Result, Value, python};

const OPTIONS: [&str; 6] = ["col", "default", "delimiter", "encoding", "file", "keycol"];

pub(super) fn csvfile(call: &mut PluginCall<'_>) -> Result<Vec<Value>> {
    let no_key = || Error::new("it needs a key to search for");
    if call.positional.is_empty() {
        return Err(no_key());
    }
    let mut options = LookupOptions::of(call);
    let found = each_term(call, |term| {
        let key = options.take_from(term, &OPTIONS)?.join(" ");
        if key.is_empty() {
            return Err(no_key());
        }
        let text = read(
            call,
            &options.text_or("file", "ansible.csv")?,
            &options.text_or("encoding", "utf-8")?,
        )?;
        Ok(
            match find(&text.replace("\r\n", "\n"), &key, &options)?
                .or_else(|| options.get("default").cloned())
            {
                Some(Value::List(list)) => list.get().to_vec(),
                other => Vec::from_iter(other),
            },
        )
    })?;
    Ok(found.concat())
}

fn find(text: &str, key: &str, options: &LookupOptions) -> Result<Option<Value>> {
    let delimiter = match options.text_or("delimiter", "TAB")?.as_bytes() {
        b"TAB" => b'\t',
        &[one] => one,
        _ => {
            return Err(Error::new(
                "the delimiter must be one ASCII character, or TAB",
            ));
        }
    };
    let key_column = options.integer("keycol")?.unwrap_or(0);
    let column = options.integer("col")?.unwrap_or(1);
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    for (index, row) in reader.records().enumerate() {
        let row = Value::from_iter(&row.map_err(|error| Error::new(error.to_string()))?);
        let cell = |column| {
            python::item(&row, &Value::Int(column))
                .ok_or_else(|| Error::new(format!("row {} has no column {column}", index + 1)))
        };
        if cell(key_column)?.as_str() == Some(key) {
            return cell(column).map(Some);
        }
    }
    Ok(None)
}
