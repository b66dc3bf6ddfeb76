//! Gives each parser of a login or a reply what a hostile host might send.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| winvoke_connection::parse_as_host_bytes(bytes));
