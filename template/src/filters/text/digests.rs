//! `hash`, `md5`, `sha1` and `to_uuid`.

use sha2::Digest;
use uuid::{Builder, Uuid, uuid};

use super::to_bytes;
use crate::call::PluginCall;
use crate::{Error, Result, Value};

/// The default namespace in the documentation of `to_uuid`.
const NAMESPACE: Uuid = uuid!("361E6D51-FAEC-444A-9079-341386DA8E2E");

pub(super) fn hash(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [name] = call.bind(["hashtype"], 0)?;
    let name = name.as_ref().map_or(Ok("sha1"), Value::need_str)?;
    let digest = match &*name.to_lowercase().replace(['-', '_', '/'], "") {
        "md5" => hex::<md5::Md5>,
        "sha1" => hex::<sha1::Sha1>,
        "sha224" | "sha2224" => hex::<sha2::Sha224>,
        "sha256" | "sha2256" => hex::<sha2::Sha256>,
        "sha384" | "sha2384" => hex::<sha2::Sha384>,
        "sha512" | "sha2512" => hex::<sha2::Sha512>,
        "sha512224" => hex::<sha2::Sha512_224>,
        "sha512256" => hex::<sha2::Sha512_256>,
        "sha3224" => hex::<sha3::Sha3_224>,
        "sha3256" => hex::<sha3::Sha3_256>,
        "sha3384" => hex::<sha3::Sha3_384>,
        "sha3512" => hex::<sha3::Sha3_512>,
        "blake2b" | "blake2b512" => hex::<blake2::Blake2b512>,
        "blake2s" | "blake2s256" => hex::<blake2::Blake2s256>,
        _ => {
            return Err(Error::new("unsupported hash type").with_hint(
                "use md5, sha1, sha224, sha256, sha384, sha512, sha512_224, sha512_256, \
                 sha3_224, sha3_256, sha3_384, sha3_512, blake2b or blake2s",
            ));
        }
    };
    digest(input)
}

pub(super) fn only<D: Digest>(input: &Value, call: &mut PluginCall<'_>) -> Result {
    call.need([])?;
    hex::<D>(input)
}

fn hex<D: Digest>(input: &Value) -> Result {
    let digest = D::digest(to_bytes(input)?);
    Ok(String::from_iter(digest.iter().map(|byte| format!("{byte:02x}"))).into())
}

pub(super) fn to_uuid(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let namespace = match call.bind(["namespace"], 0)? {
        [None] => NAMESPACE,
        [Some(namespace)] => {
            let refusal = || Error::new("Invalid value for 'namespace': it is not a UUID");
            let text = namespace
                .as_str()
                .ok_or_else(refusal)?
                .trim_start_matches("urn:uuid:");
            Uuid::try_parse(&text.trim_matches(['{', '}']).replace('-', ""))
                .map_err(|_| refusal())?
        }
    };
    let digest = sha1::Sha1::new_with_prefix(namespace)
        .chain_update(to_bytes(input)?)
        .finalize();
    let uuid = Builder::from_sha1_bytes(std::array::from_fn(|index| digest[index]));
    Ok(uuid.into_uuid().to_string().into())
}
