//! `vault` and `unvault`.

use winvoke_yaml::Vault;

use super::{to_bytes, to_text};
use crate::call::PluginCall;
use crate::filters::jinja::flag;
use crate::{Error, Result, Value};

pub(super) fn vault(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [secret, salt, id, wrap] = call.bind(["secret", "salt", "vault_id", "wrap_object"], 1)?;
    // Ansible 2.21 returns the password here, and the plain text would leak just as well.
    if flag(wrap, false)? {
        return Err(Error::new("wrap_object is not supported")
            .with_hint("leave it out, and write `!vault |` before the indented result"));
    }
    let vault = with_secret(secret, id)?;
    let salt = salt.filter(|salt| !salt.is_none());
    let salt = salt.as_ref().map(to_bytes).transpose()?;
    if salt.as_ref().is_some_and(Vec::is_empty) {
        return Err(Error::new("the salt is empty"));
    }
    let plain = string_bytes(input)?;
    if Vault::is_encrypted(&plain) {
        return Err(Error::new("the input is already encrypted"));
    }
    let armoured = vault.encrypt(&plain, salt.as_deref());
    let armoured = armoured.map_err(|error| Error::new(error.to_string()))?;
    Ok(armoured.into())
}

pub(super) fn unvault(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [secret, id] = call.bind(["secret", "vault_id"], 1)?;
    let vault = with_secret(secret, id)?;
    let text = match input {
        Value::Vault(armoured) => armoured.to_string(),
        Value::Bytes(_) => to_text(input)?,
        other => other.need_str()?.to_owned(),
    };
    if !Vault::is_encrypted(text.as_bytes()) {
        return Ok(text.into());
    }
    let plain = vault
        .decrypt(&text)
        .map_err(|error| Error::new(error.to_string()))?;
    let plain =
        String::from_utf8(plain).map_err(|_| Error::new("the vault holds no UTF-8 text"))?;
    Ok(plain.into())
}

fn with_secret(secret: Option<Value>, id: Option<Value>) -> Result<Vault> {
    let id = match id {
        None => "filter_default".to_owned(),
        Some(id) if id.is_true()? => id.to_text()?,
        Some(_) => "default".to_owned(),
    };
    let mut vault = Vault::default();
    vault.add(&id, &string_bytes(&secret.unwrap_or_default())?);
    Ok(vault)
}

fn string_bytes(value: &Value) -> Result<Vec<u8>> {
    match value {
        Value::Bytes(bytes) => Ok(bytes.to_vec()),
        other => Ok(other.need_str()?.into()),
    }
}
