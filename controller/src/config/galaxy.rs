//! The `[galaxy_server.NAME]` settings.

use std::num::NonZeroU32;
use std::path::PathBuf;

use secrecy::SecretString;
use winvoke_galaxy::Login;

use super::source::{ConfigSource, Key, invalid};
use super::table::GalaxyTable;
use crate::Result;

pub struct GalaxyConfig {
    pub table: GalaxyTable,
    /// Those of `server_list`, in order.
    pub servers: Vec<GalaxyServer>,
    pub token_file: PathBuf,
}

pub struct GalaxyServer {
    pub name: String,
    pub url: String,
    pub login: Login,
    pub validate_certs: Option<bool>,
    pub timeout: Option<NonZeroU32>,
}

pub(super) fn server(source: &ConfigSource, name: &str) -> Result<GalaxyServer> {
    let names = |key: &str| {
        (
            format!("ANSIBLE_GALAXY_SERVER_{name}_{key}").to_uppercase(),
            format!("galaxy_server.{name}.{key}").to_lowercase(),
        )
    };
    let text = |key: &str| {
        let (variable, entry) = names(key);
        source
            .find(&[Key(&variable, &entry)])
            .map(|written| written.text)
    };
    let secret = |key: &str| text(key).map(SecretString::from);
    let url = text("url").ok_or_else(|| {
        let cause = format!("The Galaxy server '{name}' is in server_list, but has no url");
        invalid(
            cause,
            format!(
                "Set `url` under [galaxy_server.{name}], or {}.",
                names("url").0
            ),
        )
    })?;
    let login = match (text("username"), text("auth_url"), secret("token")) {
        (Some(username), ..) => Login::Password {
            username,
            password: secret("password").unwrap_or_default(),
        },
        (_, Some(auth_url), token) => Login::Exchange {
            auth_url,
            client_id: text("client_id"),
            client_secret: secret("client_secret"),
            token,
        },
        (.., token) => token.map_or(Login::Anonymous, Login::Token),
    };
    let (certs, timeout) = (names("validate_certs"), names("timeout"));
    Ok(GalaxyServer {
        name: name.into(),
        url,
        login,
        validate_certs: source.get(&[Key(&certs.0, &certs.1)])?,
        timeout: source.get(&[Key(&timeout.0, &timeout.1)])?,
    })
}
