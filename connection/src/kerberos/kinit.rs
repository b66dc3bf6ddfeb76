//! Gets a ticket through a program, for those who name their own or give it arguments.

use std::io;
use std::path::Path;
use std::process::Stdio;

use secrecy::{ExposeSecret, SecretString};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::failure::{Cause, KerberosFailure};
use crate::Kinit;

/// What MIT's and Heimdal's kinit say when no password was judged. They have only one exit code.
const UNJUDGED: [(&str, Cause); 6] = [
    ("Cannot contact any KDC", Cause::NoKdc),
    ("Cannot find KDC", Cause::NoKdc),
    ("Cannot resolve", Cause::NoKdc),
    ("unable to reach any KDC", Cause::NoKdc),
    ("Clock skew", Cause::ClockSkew),
    ("not found in Kerberos database", Cause::Other),
];

/// Fills the cache `file`. As in Ansible, arguments take the place of `-f`.
pub(super) async fn run(
    kinit: &Kinit,
    principal: &str,
    password: &SecretString,
    forwardable: bool,
    file: &Path,
) -> io::Result<Result<(), KerberosFailure>> {
    let mut child = Command::new(&kinit.program)
        .args((forwardable && kinit.arguments.is_empty()).then_some("-f"))
        .args(&kinit.arguments)
        .arg(principal)
        .env("LANGUAGE", "en")
        .env("KRB5CCNAME", format!("FILE:{}", file.display()))
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()?;
    if let Some(mut input) = child.stdin.take() {
        // If kinit ends without asking, its own message says why.
        let _ = input.write_all(password.expose_secret().as_bytes()).await;
        let _ = input.write_all(b"\n").await;
    }
    let output = child.wait_with_output().await?;
    if output.status.success() {
        return Ok(Ok(()));
    }
    let message = match String::from_utf8_lossy(&output.stderr).trim() {
        "" => output.status.to_string(),
        text if password.expose_secret().is_empty() => text.to_owned(),
        text => text.replace(password.expose_secret(), "********"),
    };
    let known = UNJUDGED.iter().find(|(words, _)| message.contains(words));
    let cause = known.map_or(Cause::Refused, |(_, cause)| *cause);
    Ok(Err(KerberosFailure { cause, message }))
}
