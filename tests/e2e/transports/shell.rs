//! Quoting, launch lines and CLIXML against real PowerShell.

use std::fs;

use serde_json::json;
use winvoke_shell::{PowerShell, Shell, decode_stderr};
use winvoke_tests::{Run, tools};

#[test]
fn powershell_takes_quoted_words_literally() {
    let alphabet = "a '‘’‚‛\"“”`$@#;&|(){}[]%\\-–\r\n\t\u{A0}𝄞";
    let pairs = alphabet
        .chars()
        .flat_map(|a| alphabet.chars().map(move |b| format!("{a}{b}")));
    let others = [
        "",
        "$(exit 9)",
        "'; exit 9; '",
        "’’'",
        "--%",
        "1e3",
        r"C:\x y\",
    ];
    let words: Vec<String> = pairs.chain(others.map(str::to_owned)).collect();
    let quoted: Vec<String> = words
        .iter()
        .map(|word| PowerShell.quote(word).unwrap())
        .collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, json!(quoted).to_string()).unwrap();

    let finished = tools::isolated(tools::program("pwsh"))
        .args(["-NoProfile", "-NonInteractive", "-File"])
        .arg(tools::fixture("utils/echo_literals.ps1"))
        .arg(file.path())
        .run()
        .expect_code(0);

    let units: Vec<Vec<u16>> = serde_json::from_str(&finished.stdout).unwrap();
    let received: Vec<String> = units
        .iter()
        .map(|word| String::from_utf16(word).unwrap())
        .collect();
    assert_eq!(received, words);
}

#[test]
fn a_launch_line_runs_under_sh_and_its_stderr_decodes() {
    let script = fs::read_to_string(tools::fixture("utils/noisy_stderr.ps1")).unwrap();
    let line = PowerShell.launch_line("pwsh", &script).unwrap();

    let finished = tools::isolated("sh")
        .args(["-c", &line])
        .run()
        .expect_code(3);

    assert!(finished.stderr.contains("#< CLIXML"), "{}", finished.stderr);
    // PowerShell buffers its records, so the raw text may come before or after them.
    let decoded = decode_stderr(finished.stderr.as_bytes());
    let (before, after) = decoded.split_once("raw text").expect(&decoded);
    assert_eq!([before, after].concat(), "<a> & _x000A_ é𝄞\n");
}
