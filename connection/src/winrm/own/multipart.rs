//! The body of a sealed message (MS-WSMV 2.2.9.1).

use memchr::memmem;

use crate::security::SecurityContext;

const BOUNDARY: &str = "--Encrypted Boundary";
const DATA_TYPE: &str = "Content-Type: application/octet-stream\r\n";
/// One TLS record.
const CREDSSP_PART: usize = 16 * 1024;
/// The padding of Kerberos's older ciphers counts towards the stated length.
const MOST_PADDING: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Protocol {
    Negotiate,
    Kerberos,
    CredSsp,
}

impl Protocol {
    pub(super) fn scheme(self) -> &'static str {
        match self {
            Self::Negotiate => "Negotiate",
            Self::Kerberos => "Kerberos",
            Self::CredSsp => "CredSSP",
        }
    }
}

/// The content type, and the body.
pub(super) fn seal(
    protocol: Protocol,
    message: &[u8],
    context: &mut dyn SecurityContext,
) -> Option<(String, Vec<u8>)> {
    let (name, part_size) = match protocol {
        Protocol::Negotiate => ("SPNEGO", usize::MAX),
        Protocol::Kerberos => ("Kerberos", usize::MAX),
        Protocol::CredSsp => ("CredSSP", CREDSSP_PART),
    };
    let protocol = format!("application/HTTP-{name}-session-encrypted");
    let mut body = Vec::with_capacity(message.len() + 512);
    for part in message.chunks(part_size) {
        let sealed = context.seal(part)?;
        let head = format!(
            "{BOUNDARY}\r\n\tContent-Type: {protocol}\r\n\
             \tOriginalContent: type=application/soap+xml;charset=UTF-8;Length={}\r\n\
             {BOUNDARY}\r\n\t{DATA_TYPE}",
            part.len() + sealed.padding
        );
        body.extend(head.as_bytes());
        body.extend(u32::try_from(sealed.overhead).ok()?.to_le_bytes());
        body.extend(sealed.bytes);
    }
    body.extend(format!("{BOUNDARY}--\r\n").as_bytes());
    let kind = if message.len() > part_size {
        "x-multi-encrypted"
    } else {
        "encrypted"
    };
    Some((
        format!(r#"multipart/{kind};protocol="{protocol}";boundary="Encrypted Boundary""#),
        body,
    ))
}

pub(super) fn unseal(body: &[u8], context: &mut dyn SecurityContext) -> Option<Vec<u8>> {
    let mut rest = body.trim_ascii_start().strip_prefix(BOUNDARY.as_bytes())?;
    let mut message = Vec::new();
    while !rest.starts_with(b"--") {
        let head = std::str::from_utf8(next_section(&mut rest)?).ok()?;
        let length: usize = head.rsplit_once("Length=")?.1.trim().parse().ok()?;
        let data = next_section(&mut rest)?
            .trim_ascii_start()
            .strip_prefix(DATA_TYPE.as_bytes())?;
        let (overhead, sealed) = data.split_first_chunk()?;
        let part = context.unseal_part(sealed, u32::from_le_bytes(*overhead).try_into().ok()?)?;
        if length.checked_sub(part.len())? > MOST_PADDING {
            return None;
        }
        message.extend(part);
    }
    Some(message)
}

fn next_section<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (section, after) = rest.split_at(memmem::find(rest, BOUNDARY.as_bytes())?);
    *rest = &after[BOUNDARY.len()..];
    Some(section)
}
