//! The options of the `runas` method.

use serde_json::{Value, json};

use super::Become;
use crate::Error;

const INTERACTIVE: u32 = 2;
const WITH_PROFILE: u32 = 1;

/// Ansible's names for `LOGON32_LOGON_*`.
const LOGON_TYPES: &[(&str, u32)] = &[
    ("interactive", INTERACTIVE),
    ("network", 3),
    ("batch", 4),
    ("service", 5),
    ("unlock", 7),
    ("network_cleartext", 8),
    ("new_credentials", 9),
];

/// Ansible's names for the logon flags of `CreateProcessWithTokenW`.
const LOGON_FLAGS: &[(&str, u32)] = &[
    ("none", 0),
    ("with_profile", WITH_PROFILE),
    ("netcredentials_only", 2),
];

/// What `Runas.cs` reads.
pub(super) fn options(run_as: &Become) -> Result<Value, Error> {
    let user = user(run_as.user.as_deref())?;
    let (logon_type, logon_flags) = parse_flags(run_as.flags.as_deref().unwrap_or_default())?;
    Ok(json!({
        "method": "runas",
        "user": user,
        "password": run_as.given_password(),
        "logon_type": logon_type,
        "logon_flags": logon_flags,
    }))
}

fn user(name: Option<&str>) -> Result<&str, Error> {
    let hint = "set ansible_become_user or --become-user to an account, such as SYSTEM";
    match name.map(str::trim) {
        None | Some("") => Err(Error::task(
            "Required config 'become_user' for 'runas' become plugin not provided.",
            hint,
        )),
        // Windows would cut the name at a NUL, and log on somebody else.
        Some(name) if name.contains(char::is_control) => Err(Error::task(
            format!("become_user {name:?} contains a control character"),
            r"put DOMAIN\name in single quotes, so that the backslash is not an escape",
        )),
        Some(name) => Ok(name),
    }
}

/// The logon type and the logon flags. Of a repeated key, the last counts.
fn parse_flags(text: &str) -> Result<(u32, u32), Error> {
    let (mut logon_type, mut logon_flags) = (INTERACTIVE, WITH_PROFILE);
    for entry in text.split_whitespace() {
        let Some((key, value)) = entry.split_once('=') else {
            return Err(bad_flags(format!(
                "entry '{entry}' is in an invalid format, must be a key=value pair"
            )));
        };
        if key.eq_ignore_ascii_case("logon_type") {
            logon_type = look_up("logon_type", LOGON_TYPES, value)?;
        } else if key.eq_ignore_ascii_case("logon_flags") {
            logon_flags = 0;
            for name in value.split(',').filter(|name| !name.is_empty()) {
                logon_flags |= look_up("logon_flags", LOGON_FLAGS, name)?;
            }
        } else {
            return Err(bad_flags(format!(
                "key '{key}' is not a valid runas flag, must be 'logon_type' or 'logon_flags'"
            )));
        }
    }
    Ok((logon_type, logon_flags))
}

fn look_up(key: &str, table: &[(&str, u32)], value: &str) -> Result<u32, Error> {
    let found = table
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(value));
    found.map(|(_, number)| *number).ok_or_else(|| {
        let names: Vec<&str> = table.iter().map(|(name, _)| *name).collect();
        bad_flags(format!(
            "{key} value '{value}' is not valid, valid values are: {}",
            names.join(", ")
        ))
    })
}

fn bad_flags(problem: String) -> Error {
    Error::task(
        format!("become_flags {problem}"),
        "write ansible_become_flags like this: logon_type=batch logon_flags=with_profile",
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    #[test]
    fn flags_become_win32_numbers() {
        for (text, expected) in [
            ("", (2, 1)),
            ("LOGON_TYPE=Batch", (4, 1)),
            ("logon_type=network_cleartext logon_flags=", (8, 0)),
            ("logon_flags=None", (2, 0)),
            ("logon_flags=with_profile,,netcredentials_only,", (2, 3)),
            ("logon_type=batch logon_type=network", (3, 1)),
            ("logon_flags=with_profile logon_flags=none", (2, 0)),
            (
                " logon_type=new_credentials\r\n\tlogon_flags=netcredentials_only\n",
                (9, 2),
            ),
        ] {
            assert_eq!(parse_flags(text).unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn bad_flags_get_ansibles_messages() {
        let types = "is not valid, valid values are: interactive, network, batch, service, \
                     unlock, network_cleartext, new_credentials";
        #[rustfmt::skip]
        let cases = [
            ("-H -S", "entry '-H' is in an invalid format, must be a key=value pair"),
            ("logon_type=batch Foo=1", "key 'Foo' is not a valid runas flag, must be 'logon_type' or 'logon_flags'"),
            ("logon_type=", &format!("logon_type value '' {types}")),
            ("LOGON_TYPE=a=B", &format!("logon_type value 'a=B' {types}")),
            ("logon_flags=with_profile,invalid", "logon_flags value 'invalid' is not valid, valid values are: none, with_profile, netcredentials_only"),
        ];
        for (text, message) in cases {
            let error = parse_flags(text).unwrap_err();
            assert_eq!(error.to_string(), format!("become_flags {message}"));
            assert_eq!(error.kind(), ErrorKind::Task);
        }
    }

    #[test]
    fn an_empty_password_is_none() {
        let mut run_as = Become::new(crate::BecomeMethod::Runas, "someone");
        for (password, sent) in [("", json!(null)), (" ", json!(" "))] {
            run_as.password = Some(password.into());
            assert_eq!(options(&run_as).unwrap()["password"], sent);
        }
    }

    #[test]
    fn the_user_has_no_default() {
        for missing in [None, Some(""), Some(" ")] {
            let error = user(missing).unwrap_err().to_string();
            assert!(error.starts_with("Required config 'become_user'"));
        }
        assert_eq!(user(Some("SHOP\\Админ\r\n")).unwrap(), r"SHOP\Админ");
        for mangled in ["SHOP\tom", "admin\0x"] {
            let error = user(Some(mangled)).unwrap_err().to_string();
            assert!(error.ends_with("contains a control character"));
        }
    }
}
