//! Seeded random data is written as JSON and YAML byte for byte as Ansible writes it.

use fastrand::Rng;

const PIECES: &[&str] = &[
    "a",
    "word",
    "longer words here",
    " ",
    " ",
    "  ",
    "\n",
    "\n",
    "\r\n",
    "\t",
    "'",
    "\"",
    "\\",
    "#",
    ":",
    ": ",
    "-",
    "- ",
    ",",
    "[",
    "}",
    "&",
    "*",
    "!",
    "|",
    ">",
    "%",
    "@",
    "`",
    "?",
    "---",
    "...",
    "é",
    "Админ",
    "𝄞",
    "\u{1}",
    "\u{7f}",
    "\u{85}",
    "\u{a0}",
    "\u{2028}",
    "\u{feff}",
    "yes",
    "No",
    "null",
    "~",
    "0",
    "1",
    "08",
    "0x",
    ".",
    "e+3",
    "_",
    "=",
    "2024-02-29",
];

const FILTERS: &[&str] = &[
    "to_json",
    "to_nice_json(indent=1, ensure_ascii=false)",
    "to_json | from_json",
    "to_yaml",
    "to_nice_yaml",
    "to_nice_yaml(indent=2, width=20, sort_keys=false, explicit_start=true)",
    "to_yaml(default_flow_style=true, width=30)",
    "to_nice_yaml(default_style='\"', width=25)",
    "to_nice_yaml(default_style=\"'\", width=25)",
    "to_yaml(default_style='|')",
    "to_yaml(default_style='>', width=15)",
];

/// In YAML's flow style.
fn data(random: &mut Rng, depth: usize) -> String {
    match random.usize(..if depth == 0 { 6 } else { 10 }) {
        0 => random
            .choice(["null", "true", "-17", "2024-02-29"])
            .unwrap()
            .into(),
        1 => format!("{:.3}e{:+}", random.f64() * 9.0, random.i32(-20..20)),
        2 => text(random, 40),
        3..6 => text(random, 3),
        6 | 7 => {
            let items = Vec::from_iter((0..random.usize(..5)).map(|_| data(random, depth - 1)));
            format!("[{}]", items.join(", "))
        }
        _ => {
            let count = random.usize(..4);
            let entry = |_| format!("{}: {}", text(random, 3), data(random, depth - 1));
            format!("{{{}}}", Vec::from_iter((0..count).map(entry)).join(", "))
        }
    }
}

fn text(random: &mut Rng, most: usize) -> String {
    let pieces = (0..random.usize(..=most)).map(|_| *random.choice(PIECES).unwrap());
    let escape = |one: char| format!("\\U{:08x}", u32::from(one));
    format!(
        "\"{}\"",
        String::from_iter(String::from_iter(pieces).chars().map(escape))
    )
}

#[test]
fn formats_of_random_data() {
    let mut random = Rng::with_seed(7);
    let values = Vec::from_iter((0..100).map(|_| data(&mut random, 3)));
    let cases = (0..values.len()).flat_map(|index| {
        FILTERS
            .iter()
            .map(move |filter| format!("{{{{ data{index} | {filter} }}}}"))
    });
    let lines = values
        .iter()
        .enumerate()
        .map(|(index, value)| format!("data{index}: {value}\n"));
    crate::harness::compare(&Vec::from_iter(cases), &String::from_iter(lines), 0);
}
