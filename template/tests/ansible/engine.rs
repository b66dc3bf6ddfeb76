//! What a comparison of results cannot show: errors, laziness, trust and limits.

use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use serde_json::json;
use winvoke_conventions::Diagnostic as Error;
use winvoke_template::{FileOptions, Scope, Templar, Text, Value, Variables};
use winvoke_yaml::{Position, Vault};

fn variables(yaml: &str) -> IndexMap<String, Value> {
    let root = Value::from_node(&winvoke_yaml::load_str(yaml, "vars.yml").unwrap());
    let entries = root.as_map().unwrap_or_default();
    let named = |(name, value): (&Value, &Value)| (name.to_text().unwrap(), value.clone());
    entries.iter().map(named).collect()
}

fn trusted(text: &str) -> Text {
    Text::trusted(text, Position::new("play.yml", 10, 5))
}

fn render(template: &str, yaml: &str) -> Result<Value, Error> {
    Templar::default().resolve(&trusted(template).into(), &Scope::new(variables(yaml)))
}

#[track_caller]
fn assert_refused(template: &str, yaml: &str, cause: &str) {
    let error = render(template, yaml).unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
}

/// `v0`, and `count` more variables in which `@` is the one before.
fn chain(first: &str, next: &str, count: usize) -> String {
    let line = |index| {
        format!(
            "v{}: {}\n",
            index + 1,
            next.replace('@', &format!("v{index}"))
        )
    };
    format!("v0: {first}\n") + &String::from_iter((0..count).map(line))
}

#[test]
fn an_error_names_the_line_the_variable_and_the_chain() {
    let yaml = "a: '{{ b.c }}'\nb:\n  c: |\n    one\n    two {{ nope }}\n";
    let error = render("{{ a }}", yaml).unwrap_err();
    assert!(error.is_undefined());
    assert_eq!(
        error.to_string(),
        "vars.yml:5:12: 'nope' is undefined (through a -> b)"
    );
    assert_refused(
        "x\n{{ b.d }}",
        yaml,
        "play.yml:11:8: object of type 'dict' has no attribute 'd'",
    );
    assert_refused("{{ b['e'] }}", yaml, "has no attribute 'e'");
    assert_refused("x\n\n{{ 1 + }}", "", "play.yml:12:12: syntax error");
    assert_refused(
        "{{ a }}",
        "a: '{{ b }}'\nb: '{{ a }}'",
        "itself (through a -> b -> a)",
    );
}

#[test]
fn vault_values_are_opened_when_used_and_never_quoted() {
    let mut vault = Vault::default();
    vault.add("default", b"password");
    let secret = Value::Vault(trusted(&vault.encrypt(b"hunter2", None).unwrap()));
    let scope = Scope::new(IndexMap::from([(
        "box".to_owned(),
        Value::dict([("secret", secret), ("open", 1.into())]),
    )]));
    let templar = Templar::new(vault);
    let render = |templar: &Templar, text| templar.resolve(&trusted(text).into(), &scope);
    assert_eq!(
        render(&templar, "{{ box.secret }}!").unwrap(),
        "hunter2!".into()
    );
    assert_eq!(
        render(&Templar::default(), "{{ box.open }}").unwrap(),
        1.into()
    );
    assert_eq!(
        render(&templar, "{{ box.secret is vault_encrypted }}").unwrap(),
        true.into()
    );
    assert_eq!(
        render(&templar, "{{ (box.secret ~ '!') is vault_encrypted }}").unwrap(),
        false.into()
    );
    assert!(render(&Templar::default(), "{{ box.secret | default(1) }}").is_err());
    for text in [
        "{{ box[box.secret] }}",
        "{{ box.secret + 1 }}",
        "{{ box.secret.x }}",
        "{{ box.secret() }}",
    ] {
        let error = render(&templar, text).unwrap_err();
        assert!(!format!("{error} {error:?}").contains("hunter2"), "{error}");
    }
}

#[test]
fn results_are_never_templates() {
    let templar = Templar::default();
    let scope = Scope::new(variables("keyed: {'{{ 6 * 7 }}': 1}"));
    for text in [
        "{{ keyed | first }}",
        "{{ '{{ 6 * 7 }}' }}",
        "{% raw %}{{ 6 * 7 }}{% endraw %}",
    ] {
        let once = templar.resolve(&trusted(text).into(), &scope).unwrap();
        assert_eq!(
            templar.resolve(&once, &scope).unwrap(),
            "{{ 6 * 7 }}".into()
        );
    }
    assert!(templar.evaluate(&Text::untrusted("1"), &scope).is_err());
    assert!(templar.condition(&"true".into(), &scope).is_err());
    assert_eq!(
        templar.evaluate(&trusted("6 * 7"), &scope).unwrap(),
        42.into()
    );
}

/// Notes which variables are read.
struct Watched(IndexMap<String, Value>, Arc<Mutex<Vec<String>>>);

impl Variables for Watched {
    fn get(&self, name: &str) -> Option<Value> {
        self.1.lock().unwrap().push(name.to_owned());
        self.0.get(name).cloned()
    }

    fn names(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }
}

#[test]
fn another_hosts_variables_are_read_in_its_scope_and_only_if_used() {
    let read = Arc::default();
    let yaml = "name: web\nsite: {url: 'http://{{ name }}', other: '{{ costly }}'}\ncostly: 1";
    let host = Value::Scope(Scope::new(Watched(variables(yaml), Arc::clone(&read))));
    let hostvars = Value::Scope(Scope::new(IndexMap::from([("web".to_owned(), host)])));
    let scope =
        Scope::new(variables("name: db")).with(IndexMap::from([("hostvars".to_owned(), hostvars)]));
    for text in [
        "{{ hostvars['web'].site.url }}",
        "{{ hostvars.web.get('site').url if 'site' in hostvars.web }}",
        "{{ (hostvars.web.site | default({})).url }}",
        "{{ ['web'] | map('extract', hostvars) | map(attribute='name') | map('regex_replace', '^', 'http://') | first }}",
    ] {
        let value = Templar::default().resolve(&trusted(text).into(), &scope);
        assert_eq!(value.unwrap(), "http://web".into());
        assert!(
            !read.lock().unwrap().contains(&"costly".to_owned()),
            "{text}"
        );
    }
}

#[test]
fn a_template_never_changes_the_scope() {
    let scope = Scope::new(variables("a: {b: [1]}"));
    let text = trusted("{{ a.b.append(2) }}{{ a }}").into();
    for _ in 0..2 {
        let value = Templar::default().resolve(&text, &scope).unwrap();
        assert_eq!(value.to_json().unwrap(), json!({"b": [1, 2]}));
    }
}

#[test]
fn a_random_variable_differs_for_each_variable_that_uses_it() {
    let yaml = "r: '{{ 1000000000000000 | random }}'\na: '{{ r }}'\nb: '{{ r }}'";
    assert_eq!(
        render("{{ a == b }} {{ a == a }}", yaml).unwrap(),
        "False True".into()
    );
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.j2");
    let render = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        Templar::default().render_file(&path, &FileOptions::default(), &Scope::new(variables("")))
    };
    let text = "#jinja2: lstrip_blocks: True\n  {% if true %}\né{{ '\\t' }}\n  {% endif %}\nend\n";
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [text.as_bytes(), windows.as_bytes(), &utf16] {
        assert_eq!(render(bytes).unwrap(), "é\t\nend\n");
    }
    let error = render(format!("{windows}é {{{{ nope }}}}").as_bytes()).unwrap_err();
    assert!(
        error.to_string().ends_with("t.j2:6:6: 'nope' is undefined"),
        "{error}"
    );

    std::fs::write(&path, "{% include 't.j2' %}").unwrap();
    let options = FileOptions {
        search_path: vec![folder.path().into()],
        ..FileOptions::default()
    };
    let error = Templar::default()
        .render_file(&path, &options, &Scope::new(variables("")))
        .unwrap_err();
    assert!(error.cause().contains("recursive"), "{error}");
}

#[test]
fn check_finds_what_is_missing_without_rendering() {
    let causes = |text, is_expression| {
        let errors = Templar::default().check(&trusted(text), is_expression);
        Vec::from_iter(errors.iter().map(|error| error.cause().to_owned()))
    };
    assert!(causes("{{ nope | upper }}", false).is_empty());
    assert_eq!(causes("a ==", true).len(), 1);
    assert_eq!(
        causes("{% if x is a %}{{ lookup('b') | c.d.e }}{% endif %}", false),
        [
            "there is no test named 'a'",
            "there is no lookup named 'b'",
            "there is no filter named 'c.d.e'"
        ]
    );
}

#[test]
fn loops_take_a_list_or_one_term() {
    let scope = Scope::new(variables("a: [1, [2]]"));
    let items = |terms: Value| Templar::default().loop_items("items", &terms, &scope);
    assert_eq!(
        items(trusted("{{ a }}").into()).unwrap(),
        [1.into(), 2.into()]
    );
    assert_eq!(items(trusted("a").into()).unwrap(), ["a".into()]);
    assert!(items(trusted("{{ b }}").into()).unwrap_err().is_undefined());
}

#[test]
fn deep_nesting_never_overflows_a_small_stack() {
    let checks = || {
        let around = |open: &str, close: &str, count| {
            format!("{}1{}", open.repeat(count), close.repeat(count))
        };
        for (open, close) in [
            ("(", ")"),
            ("[", "]"),
            ("not ", ""),
            ("-", ""),
            ("", "+1"),
            ("", "|abs"),
            ("0 if 0 else ", ""),
        ] {
            render(&format!("{{{{ {} }}}}", around(open, close, 70)), "").unwrap();
            assert_refused(
                &format!("{{{{ {} }}}}", around(open, close, 3000)),
                "",
                "too long",
            );
        }
        render(&format!("{{{{ {} }}}}", around("not ", "", 1990)), "").unwrap();
        render(&around("{% for x in [1] %}", "{% endfor %}", 100), "").unwrap();
        assert_refused(
            &around("{% with %}", "{% endwith %}", 1000),
            "",
            "recursion",
        );
        let branches = |count| format!("{{% if 0 %}}{}{{% endif %}}", "{% elif 0 %}".repeat(count));
        render(&branches(1900), "").unwrap();
        assert_refused(&branches(3000), "", "too long");
        render("{{ v190 }}", &chain("1", "'{{ @ }}'", 190)).unwrap();
        assert_refused("{{ v300 }}", &chain("1", "'{{ @ }}'", 300), "over 200 deep");
        assert_refused(
            "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
            "",
            "recursive",
        );
        assert_refused(
            "{% set l = [] %}{{ l.append(l) }}{{ l == l }}",
            "",
            "itself",
        );
        for wrapped in ["[n.v]", "(n.v,)", "{'k': n.v}"] {
            let text = format!(
                "{{% set n = namespace(v=1) %}}{{% for _ in range(20000) %}}{{% set n.v = {wrapped} %}}{{% endfor %}}{{{{ n.v }}}}"
            );
            assert_refused(&text, "", "over 128 deep");
        }
    };
    let thread = std::thread::Builder::new()
        .stack_size(2 << 20)
        .spawn(checks);
    thread.unwrap().join().unwrap();
}

#[test]
fn blow_ups_are_refused() {
    assert_eq!(
        render("{{ v60 }}", &chain("1", "'{{ @ + [@][0] }}'", 60)).unwrap(),
        (1_i64 << 60).into()
    );
    assert_refused("{{ v60 }}", &chain("x", "'{{ @ }}{{ @ }}'", 60), "64 MiB");
    assert_refused(
        "{{ v60 }}",
        &chain("x", "['{{ @ }}', '{{ @ }}']", 60),
        "512 MiB",
    );
    assert_refused("{{ v60 }}", &chain("x", "'{{ [@, @] }}'", 60), "512 MiB");
    assert_refused("{{ range(10 ** 12) }}", "", "2,000,000");
    assert_refused(
        "{% for _ in range(99) %}{{ 'x' * 1000000 }}{% endfor %}",
        "",
        "64 MiB",
    );
}
