//! A request to read, with the timeout that the generated message does not have yet.

use prost::bytes::{Buf, BufMut};
use prost::encoding::{DecodeContext, WireType, double};
use prost::{DecodeError, Message};
use pulumi_gestalt_proto::pulumi::pulumirpc::ReadRequest;

const TIMEOUT_FIELD: u32 = 10;

#[derive(Default)]
pub(crate) struct TimedRead {
    pub(crate) request: ReadRequest,
    pub(crate) timeout: f64,
}

impl Message for TimedRead {
    fn merge_field(
        &mut self,
        field: u32,
        kind: WireType,
        input: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        match field {
            TIMEOUT_FIELD => double::merge(kind, &mut self.timeout, input, context),
            _ => self.request.merge_field(field, kind, input, context),
        }
    }

    fn encode_raw(&self, output: &mut impl BufMut) {
        self.request.encode_raw(output);
        double::encode(TIMEOUT_FIELD, &self.timeout, output);
    }

    fn encoded_len(&self) -> usize {
        self.request.encoded_len() + double::encoded_len(TIMEOUT_FIELD, &self.timeout)
    }

    fn clear(&mut self) {
        *self = Self::default();
    }
}
