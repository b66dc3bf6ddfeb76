//! `password_hash`, as Ansible computes it with libxcrypt. That takes a salt as raw bytes, and
//! puts their encoding in the hash.

use md5::{Digest, Md5};
use sha_crypt::{Algorithm, Params, PasswordHasher, ShaCrypt};

use super::to_bytes;
use crate::call::PluginCall;
use crate::filters::jinja::if_true;
use crate::{Error, Result, Value};

const ALPHABET: &[u8; 64] = b"./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const LONGEST_PASSWORD: usize = 511;
/// The formats allow costs that take days.
const MOST_SHA_ROUNDS: i128 = 10_000_000;
const HIGHEST_BCRYPT_COST: i128 = 18;

pub(super) fn password_hash(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [scheme, options @ ..] =
        call.bind(["hashtype", "salt", "salt_size", "rounds", "ident"], 0)?;
    let [salt, salt_size, rounds, ident] = options.map(if_true);
    let (salt, salt_size, rounds, ident) = (salt?, salt_size?, rounds?, ident?);
    let rounds = rounds.as_ref().map(Value::need_int).transpose()?;
    let ident = ident.as_ref().map(Value::to_text).transpose()?;
    let password = to_bytes(input)?;
    if password.len() > LONGEST_PASSWORD || password.contains(&0) {
        return Err(Error::new(format!(
            "the password must have at most {LONGEST_PASSWORD} bytes, and no NUL"
        )));
    }
    let salt = |shortest, longest| choose_salt(salt, salt_size, shortest, longest);
    let scheme = scheme.as_ref().map_or(Ok("sha512"), Value::need_str)?;
    let hash = match (scheme, ident.as_deref()) {
        ("bcrypt" | "blowfish", ident) => bcrypt(&password, &salt(22, 22)?, rounds, ident)?,
        ("md5" | "md5_crypt", None | Some("1")) if rounds.is_none() => {
            md5_crypt(&password, whole_groups(&salt(3, 8)?))
        }
        ("sha256" | "sha256_crypt", None | Some("5")) => {
            let rounds = rounds.unwrap_or(535_000);
            sha_crypt(Algorithm::Sha256Crypt, &password, &salt(3, 16)?, rounds)?
        }
        ("sha512" | "sha512_crypt", None | Some("6")) => {
            let rounds = rounds.unwrap_or(656_000);
            sha_crypt(Algorithm::Sha512Crypt, &password, &salt(3, 16)?, rounds)?
        }
        ("md5" | "md5_crypt" | "sha256" | "sha256_crypt" | "sha512" | "sha512_crypt", _) => {
            return Err(Error::new("md5 has no rounds, and only bcrypt an ident"));
        }
        _ => {
            // Playbooks test for these words. Anything unlike a name may be a misplaced secret.
            let is_name = scheme.len() <= 20
                && scheme
                    .bytes()
                    .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
            let name = if is_name { scheme } else { "the hashtype" };
            let cause = format!("{name} is not in the list of supported passlib algorithms");
            return Err(Error::new(cause).with_hint("use md5, sha256, sha512 or bcrypt"));
        }
    };
    Ok(hash.into())
}

fn choose_salt(
    given: Option<Value>,
    size: Option<Value>,
    shortest: usize,
    longest: usize,
) -> Result<Vec<u8>> {
    let given = given.as_ref().map(Value::need_str).transpose()?;
    let size = match (given, size) {
        (Some(salt), _) => salt.len(),
        (None, Some(size)) => {
            let refusal = || size.breaks("salt_size must be an integer");
            usize::try_from(size.as_int().ok_or_else(refusal)?).unwrap_or(0)
        }
        (None, None) => longest,
    };
    if !(shortest..=longest).contains(&size) {
        return Err(Error::new(if shortest == longest {
            format!("the salt must have {longest} characters")
        } else {
            format!("the salt must have {shortest} to {longest} characters")
        }));
    }
    match given {
        Some(salt) if salt.bytes().all(|byte| ALPHABET.contains(&byte)) => Ok(salt.into()),
        Some(_) => Err(Error::new(
            "the salt may hold only ASCII letters, digits, '.' and '/'",
        )),
        None => {
            let mut salt = vec![0; size];
            getrandom::fill(&mut salt).map_err(|error| Error::new(error.to_string()))?;
            Ok(salt)
        }
    }
}

/// libxcrypt uses up to four groups of three bytes, and never the last byte.
fn whole_groups(salt: &[u8]) -> &[u8] {
    &salt[..(salt.len().saturating_sub(1) / 3).min(4) * 3]
}

fn sha_crypt(algorithm: Algorithm, password: &[u8], salt: &[u8], rounds: i128) -> Result<String> {
    if !(0..=MOST_SHA_ROUNDS).contains(&rounds) {
        return Err(Error::new(format!(
            "rounds must be from 1000 to {MOST_SHA_ROUNDS}"
        )));
    }
    let hash = Params::new(rounds.max(1000) as u32)
        .ok()
        .and_then(|params| {
            let hasher = ShaCrypt::new(algorithm, params);
            hasher
                .hash_password_with_salt(password, whole_groups(salt))
                .ok()
        });
    let hash = hash.ok_or_else(|| Error::new("the salt is too short; give 16 characters"))?;
    // The format's own default is left out.
    Ok(hash.as_str().replacen("$rounds=5000$", "$", 1))
}

fn bcrypt(password: &[u8], salt: &[u8], cost: Option<i128>, ident: Option<&str>) -> Result<String> {
    let version = match ident.unwrap_or("2b") {
        "2a" => bcrypt::Version::TwoA,
        "2b" => bcrypt::Version::TwoB,
        "2y" => bcrypt::Version::TwoY,
        _ => return Err(Error::new("the ident must be 2a, 2b or 2y")),
    };
    let cost = cost.unwrap_or(12);
    if !(4..=HIGHEST_BCRYPT_COST).contains(&cost) {
        return Err(Error::new(format!(
            "rounds must be from 4 to {HIGHEST_BCRYPT_COST} for bcrypt"
        )));
    }
    let salt = std::array::from_fn(|index| salt[index]);
    let hash = bcrypt::hash_with_salt(password, cost as u32, salt);
    let hash = hash.map_err(|_| Error::new("bcrypt refused the password"))?;
    Ok(hash.format_for_version(version))
}

/// The `$1$` scheme, which no maintained crate offers.
fn md5_crypt(password: &[u8], raw_salt: &[u8]) -> String {
    let salt = crypt_base64(raw_salt);
    let alternate = Md5::digest([password, salt.as_bytes(), password].concat());
    let mut seed = [password, b"$1$", salt.as_bytes()].concat();
    seed.extend(alternate.iter().cycle().take(password.len()));
    let bits = std::iter::successors(Some(password.len()), |rest| Some(rest >> 1));
    let bits = bits.take_while(|&rest| rest > 0);
    seed.extend(bits.map(|rest| if rest & 1 == 1 { 0 } else { password[0] }));
    let digest = (0..1000).fold(Md5::digest(seed), |digest, round| {
        let mut parts = [&digest[..], &[], &[], password];
        if round % 2 == 1 {
            parts.swap(0, 3);
        }
        if round % 3 != 0 {
            parts[1] = salt.as_bytes();
        }
        if round % 7 != 0 {
            parts[2] = password;
        }
        Md5::digest(parts.concat())
    });
    let order = [12, 6, 0, 13, 7, 1, 14, 8, 2, 15, 9, 3, 5, 10, 4, 11];
    format!("$1${salt}${}", crypt_base64(&order.map(|at| digest[at])))
}

/// Base64 with the lowest bits first.
fn crypt_base64(bytes: &[u8]) -> String {
    let group = |bytes: &[u8]| {
        let bits = bytes
            .iter()
            .rfold(0, |bits, &byte| bits << 8 | usize::from(byte));
        (0..=bytes.len()).map(move |index| char::from(ALPHABET[bits >> (6 * index) & 63]))
    };
    bytes.chunks(3).flat_map(group).collect()
}
