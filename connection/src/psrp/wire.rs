//! A pipeline's input and output as fragments (MS-PSRP 2.2.4). No I/O.

use std::collections::VecDeque;

use psrp_rs::fragment::{Fragment, Reassembler};
use psrp_rs::message::{MessageType, PsrpMessage};
use psrp_rs::{ErrorRecord, FromPsObject, PsValue, PsrpError, parse_clixml, to_clixml};
use uuid::Uuid;

/// A fragment cannot span requests, so it must fit the smallest envelope, of 32 KB.
const FRAGMENT_SIZE: usize = 16 * 1024;
/// Even if every character is escaped, this is under a host's limit of 10 MB per object.
const PIECE_SIZE: usize = 1024 * 1024;
/// Clear of the ids that psrp-rs gives to the messages that it encodes.
const FIRST_OBJECT_ID: u64 = 1 << 30;
/// Output comes in short pieces, so only a broken host leaves this much unfinished.
const UNFINISHED_LIMIT: usize = 8 * 1024 * 1024;
const QUOTED_CHARACTERS: usize = 2000;
/// Stopped, Completed and Failed (MS-PSRP 2.2.3.5).
const FINAL_STATES: std::ops::RangeInclusive<i32> = 3..=5;
const FAILED: i32 = 5;

pub(super) struct Encoder {
    pool: Uuid,
    pipeline: Uuid,
    next_object_id: u64,
}

impl Encoder {
    pub(super) fn new(pool: Uuid, pipeline: Uuid) -> Self {
        Self {
            pool,
            pipeline,
            next_object_id: FIRST_OBJECT_ID,
        }
    }

    /// The input that each_message.ps1 expects. It does nothing before the last fragment.
    pub(super) fn message(&mut self, message: &[u8]) -> VecDeque<Vec<u8>> {
        let text = String::from_utf8_lossy(message);
        let mut rest = &*text;
        let mut fragments = VecDeque::new();
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(rest.floor_char_boundary(PIECE_SIZE));
            let xml = to_clixml(&PsValue::String(piece.into()));
            fragments.extend(self.encode(MessageType::PipelineInput, xml));
            rest = after;
        }
        let end = to_clixml(&PsValue::Bool(true));
        fragments.extend(self.encode(MessageType::PipelineInput, end));
        fragments
    }

    pub(super) fn end_of_input(&mut self) -> VecDeque<Vec<u8>> {
        self.encode(MessageType::EndOfPipelineInput, String::new())
    }

    fn encode(&mut self, kind: MessageType, xml: String) -> VecDeque<Vec<u8>> {
        let bytes = PsrpMessage::to_server(kind, self.pool, self.pipeline, xml).encode();
        self.next_object_id += 1;
        let count = bytes.len().div_ceil(FRAGMENT_SIZE) as u64;
        (0..)
            .zip(bytes.chunks(FRAGMENT_SIZE))
            .map(|(fragment_id, blob)| {
                Fragment {
                    object_id: self.next_object_id,
                    fragment_id,
                    start: fragment_id == 0,
                    end: fragment_id + 1 == count,
                    blob: blob.to_vec(),
                }
                .encode()
            })
            .collect()
    }
}

/// What one Receive brought.
#[derive(Debug, Default)]
pub(super) struct PipelineOutput {
    pub(super) text: String,
    pub(super) errors: String,
    /// The pipeline has ended, or has failed for this reason.
    pub(super) end: Option<Result<(), String>>,
}

#[derive(Default)]
pub(super) struct FragmentDecoder {
    reassembler: Reassembler,
    unfinished: usize,
}

impl FragmentDecoder {
    pub(super) fn feed(&mut self, bytes: &[u8]) -> Result<PipelineOutput, PsrpError> {
        let mut output = PipelineOutput::default();
        // The reassembler shifts its whole buffer for each fragment.
        for slice in bytes.chunks(FRAGMENT_SIZE) {
            self.unfinished += slice.len();
            for message in self.reassembler.feed(slice)? {
                self.unfinished = self.unfinished.saturating_sub(message.len());
                output.add(&PsrpMessage::decode(&message)?)?;
            }
            if self.reassembler.is_idle() {
                // It remembers every message that it has completed.
                *self = Self::default();
            } else if self.unfinished > UNFINISHED_LIMIT {
                return Err(PsrpError::Protocol("a message is over 8 MiB".into()));
            }
        }
        Ok(output)
    }
}

impl PipelineOutput {
    fn add(&mut self, message: &PsrpMessage) -> Result<(), PsrpError> {
        let values = || parse_clixml(&message.data);
        match message.message_type {
            MessageType::PipelineOutput => {
                self.text
                    .extend(values()?.iter().filter_map(PsValue::as_str));
            }
            MessageType::ErrorRecord => {
                self.errors
                    .extend(values()?.iter().map(|record| describe(record) + "\n"));
            }
            MessageType::PipelineState => {
                for properties in values()?.iter().filter_map(PsValue::properties) {
                    let state = properties.get("PipelineState").and_then(PsValue::as_i32);
                    if state == Some(FAILED) {
                        let record = properties.get("ExceptionAsErrorRecord");
                        self.end = Some(Err(describe(record.unwrap_or(&PsValue::Null))));
                    } else if state.is_some_and(|state| FINAL_STATES.contains(&state)) {
                        self.end = Some(Ok(()));
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn describe(record: &PsValue) -> String {
    ErrorRecord::from_ps_object(record)
        .and_then(|record| record.exception?.message)
        .as_deref()
        .unwrap_or("it gave no reason")
        .chars()
        .take(QUOTED_CHARACTERS)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_survives_its_pieces_and_fragments() {
        let message = "\n<a b='&'>_x0041_ \0\r\u{1d11e}\u{e4}".repeat(50_000);
        let fragments = Encoder::new(Uuid::nil(), Uuid::nil()).message(message.as_bytes());
        let mut reassembler = Reassembler::new();
        let mut values = Vec::new();
        for fragment in fragments {
            for bytes in reassembler.feed(&fragment).unwrap() {
                values.extend(parse_clixml(&PsrpMessage::decode(&bytes).unwrap().data).unwrap());
            }
        }
        assert_eq!(values.pop(), Some(PsValue::Bool(true)));
        assert_eq!(values.len(), 2);
        assert!(
            values
                .iter()
                .filter_map(PsValue::as_str)
                .collect::<String>()
                == message
        );
    }

    #[test]
    fn a_message_without_end_is_refused() {
        let xml = "x".repeat(UNFINISHED_LIMIT + 2 * FRAGMENT_SIZE);
        let fragments =
            Encoder::new(Uuid::nil(), Uuid::nil()).encode(MessageType::PipelineOutput, xml);
        let mut decoder = FragmentDecoder::default();
        let error = fragments
            .iter()
            .find_map(|fragment| decoder.feed(fragment).err());
        assert!(error.unwrap().to_string().contains("over 8 MiB"));
    }
}
