//! JSON as `json.dumps` lays it out.

use std::fmt::Write as _;

use serde_json::Value;

use super::float_text;

#[derive(Clone, Copy)]
pub struct JsonStyle<'a> {
    pub indent: Option<&'a str>,
    pub comma: &'a str,
    pub colon: &'a str,
    pub sort_keys: bool,
    pub ensure_ascii: bool,
}

impl JsonStyle<'_> {
    pub const DEFAULT: Self = Self {
        indent: None,
        comma: ", ",
        colon: ": ",
        sort_keys: false,
        ensure_ascii: true,
    };
    /// As Ansible prints a result on one line.
    pub const FLAT: Self = Self {
        sort_keys: true,
        ensure_ascii: false,
        ..Self::DEFAULT
    };
    /// As it prints one on several.
    pub const INDENTED: Self = Self {
        indent: Some("    "),
        comma: ",",
        ..Self::FLAT
    };

    pub fn write(self, value: &Value) -> String {
        let mut writer = JsonWriter::new(self);
        writer.value(value);
        writer.text
    }
}

/// For values that are not JSON's own. Between `open` and `close`, start each member with `next`.
pub struct JsonWriter<'a> {
    pub text: String,
    pub style: JsonStyle<'a>,
    depth: usize,
    is_first: bool,
}

impl<'a> JsonWriter<'a> {
    pub fn new(style: JsonStyle<'a>) -> Self {
        Self {
            text: String::new(),
            style,
            depth: 0,
            is_first: true,
        }
    }

    pub fn open(&mut self, bracket: char) {
        self.text.push(bracket);
        (self.depth, self.is_first) = (self.depth + 1, true);
    }

    pub fn next(&mut self, key: Option<&str>) {
        if !std::mem::take(&mut self.is_first) {
            self.text += self.style.comma;
        }
        self.break_line();
        if let Some(key) = key {
            self.string(key);
            self.text += self.style.colon;
        }
    }

    pub fn close(&mut self, bracket: char) {
        self.depth -= 1;
        if !std::mem::take(&mut self.is_first) {
            self.break_line();
        }
        self.text.push(bracket);
    }

    pub fn string(&mut self, text: &str) {
        for one in Value::from(text).to_string().chars() {
            if self.style.ensure_ascii && one > '~' {
                for unit in one.encode_utf16(&mut [0; 2]) {
                    write!(self.text, "\\u{unit:04x}").ok();
                }
            } else {
                self.text.push(one);
            }
        }
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Object(object) => {
                let mut entries = Vec::from_iter(object);
                if self.style.sort_keys {
                    entries.sort_by_key(|(key, _)| *key);
                }
                self.open('{');
                for (key, item) in entries {
                    self.next(Some(key));
                    self.value(item);
                }
                self.close('}');
            }
            Value::Array(items) => {
                self.open('[');
                for item in items {
                    self.next(None);
                    self.value(item);
                }
                self.close(']');
            }
            Value::String(text) => self.string(text),
            Value::Number(number) if number.is_f64() => {
                self.text.extend(number.as_f64().map(float_text));
            }
            other => self.text += &other.to_string(),
        }
    }

    fn break_line(&mut self) {
        if let Some(indent) = self.style.indent {
            self.text.push('\n');
            self.text.extend(std::iter::repeat_n(indent, self.depth));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn writes_what_ansible_prints() {
        let value =
            json!({"z": [1.0, 1e20, 1.5e-7, 1e16, 1e15, 0.0001, u64::MAX], "B": {}, "a": "é\n"});
        assert_eq!(
            JsonStyle::FLAT.write(&value),
            r#"{"B": {}, "a": "é\n", "z": [1.0, 1e+20, 1.5e-07, 1e+16, 1000000000000000.0, 0.0001, 18446744073709551615]}"#
        );
        assert_eq!(
            JsonStyle::INDENTED.write(&json!({"b": [], "a": [{}]})),
            "{\n    \"a\": [\n        {}\n    ],\n    \"b\": []\n}"
        );
        assert_eq!(
            JsonStyle::DEFAULT.write(&json!(["𝄞"])),
            r#"["\ud834\udd1e"]"#
        );
    }
}
