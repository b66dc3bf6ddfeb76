//! The way in for `cargo fuzz`.

use super::{multipart, reply};
use crate::WinrmSettings;
use crate::security::{CredSsp, NtlmContext, SecurityContext};

/// The first byte chooses the parser.
pub fn parse_as_host_bytes(bytes: &[u8]) {
    let Some((choice, bytes)) = bytes.split_first() else {
        return;
    };
    let settings = WinrmSettings::new("host", "user");
    let mut ntlm = NtlmContext::new(&settings, None);
    ntlm.step(&[]).ok();
    let credssp = |inner| CredSsp::new(&settings, Box::new(inner)).expect("it needs only memory");
    match choice % 6 {
        0 => drop(reply::SoapReply::read(bytes).map(|reply| reply.fault.map(|fault| fault.text()))),
        1 => drop(reply::without_markup(&String::from_utf8_lossy(bytes))),
        2 => drop(multipart::unseal(bytes, &mut ntlm)),
        3 => drop(ntlm.step(bytes)),
        4 => drop(credssp(ntlm).read(bytes)),
        _ => drop(credssp(ntlm).step(bytes)),
    }
}
