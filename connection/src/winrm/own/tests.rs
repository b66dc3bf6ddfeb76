//! Seeded properties of the parsers.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::envelope::{self, Addressing, CMD_RESOURCE, Operation};
use super::multipart::{self, Protocol};
use super::reply::{SoapReply, without_markup};
use crate::security::{CredSsp, NtlmContext, Sealed, SecurityContext};
use crate::{Error, WinrmSettings};

/// It signs with one byte, and flips the others.
struct Flip;

impl SecurityContext for Flip {
    fn step(&mut self, _: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(Vec::new())
    }

    fn is_complete(&self) -> bool {
        true
    }

    fn seal(&mut self, message: &[u8]) -> Option<Sealed> {
        let bytes = [7]
            .into_iter()
            .chain(message.iter().map(|byte| !byte))
            .collect();
        Some(Sealed {
            bytes,
            overhead: 1,
            padding: 0,
        })
    }

    fn unseal(&mut self, sealed: &[u8]) -> Option<Vec<u8>> {
        Some(
            sealed
                .strip_prefix(&[7])?
                .iter()
                .map(|byte| !byte)
                .collect(),
        )
    }
}

fn reply(body: &str) -> Result<SoapReply, String> {
    SoapReply::read(format!("<s:Envelope><s:Body>{body}</s:Body></s:Envelope>").as_bytes())
}

#[test]
fn a_reply_has_limits() {
    assert!(
        reply(&"<a>".repeat(100_000))
            .unwrap_err()
            .contains("deeply")
    );
    let long = "a".repeat(100_000);
    assert!(reply(&format!("<Shell><ShellId>{long}</ShellId></Shell>")).is_err());
    let fault = reply(&format!(
        "<Fault><Reason><Text>\u{9b}{long}</Text></Reason></Fault>"
    ))
    .unwrap()
    .fault;
    assert_eq!(fault.unwrap().text(), long[..2048]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_sealed_message_opens_whole_or_not_at_all(length in 1..40_000_usize, cut: prop::sample::Index, is_credssp: bool) {
        let message = Vec::from_iter((0..length).map(|at| (at * 31) as u8));
        let protocol = if is_credssp { Protocol::CredSsp } else { Protocol::Negotiate };
        let (content_type, body) = multipart::seal(protocol, &message, &mut Flip).unwrap();
        prop_assert_eq!(content_type.contains("x-multi"), is_credssp && length > 16_384);
        prop_assert_eq!(multipart::unseal(&body, &mut Flip), Some(message.clone()));
        let opened = multipart::unseal(&body[..cut.index(body.len())], &mut Flip);
        prop_assert!(opened.is_none_or(|opened| opened == message));
    }

    #[test]
    fn streams_and_exit_codes_are_read_exactly(stdout: Vec<u8>, stderr: Vec<u8>, code: u32) {
        use base64::prelude::{BASE64_STANDARD, Engine};
        let stream = |name, bytes: &[u8]| String::from_iter(bytes.chunks(7).map(|part| {
            format!(r#"<x:Stream Name="{name}">{}</x:Stream>"#, BASE64_STANDARD.encode(part))
        }));
        let state = format!(r#"<x:CommandState State="a/Done"><x:ExitCode>{code}</x:ExitCode></x:CommandState>"#);
        let read = reply(&format!("<x:ReceiveResponse>{}{}{state}</x:ReceiveResponse>", stream("stderr", &stderr), stream("stdout", &stdout))).unwrap();
        prop_assert_eq!((read.stdout, read.stderr, read.is_done, read.exit_code), (stdout, stderr, true, Some(code.cast_signed())));
    }

    #[test]
    fn text_stays_text_in_a_request(text in r#"[<>&"'a\]/]{1,20}"#) {
        let settings = WinrmSettings::new("host", "user");
        let addressing = Addressing { settings: &settings, id: "1", resource: CMD_RESOURCE, shell: Some(&text) };
        let request = envelope::write(&addressing, &Operation::Command { line: &text });
        prop_assert!(without_markup(&request).ends_with(&text));
        prop_assert_eq!(SoapReply::read(request.as_bytes()).unwrap().shell_id, text);
    }

    #[test]
    fn a_reply_without_an_envelope_is_refused(text in r#"(</?(s:)?(Body|Fault|Stream|Message)( Name="stdout")?/?>|&#?x?\w{0,3};?|<!\[CDATA\[|[a="é<])*"#) {
        prop_assert!(SoapReply::read(text.as_bytes()).is_err());
        prop_assert!(without_markup(&text).len() <= text.len());
    }

    #[test]
    fn no_made_up_token_gets_a_password_from_credssp(tokens: Vec<Vec<u8>>) {
        let settings = WinrmSettings::new("host", "user");
        let mut context = CredSsp::new(&settings, Box::new(NtlmContext::new(&settings, None))).unwrap();
        for token in tokens {
            context.step(&token).ok();
        }
        prop_assert!(!context.has_tried_password());
    }

    #[test]
    fn a_damaged_ntlm_challenge_is_answered_or_refused(fields in prop::collection::vec(prop_oneof![Just(0_u8), 0..64_u8, any::<u8>()], 0..120)) {
        let mut context = NtlmContext::new(&WinrmSettings::new("host", "user"), None);
        context.step(&[]).unwrap();
        let answer = context.step(&[b"NTLMSSP\0\x02\0\0\0", &fields[..]].concat());
        prop_assert_eq!(answer.is_ok(), context.is_complete());
    }
}
