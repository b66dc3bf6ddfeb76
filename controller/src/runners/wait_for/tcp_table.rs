//! The controller's TCP connections, as Linux lists them.

use std::net::{IpAddr, SocketAddr};

pub(super) const FILES: [&str; 2] = ["/proc/net/tcp", "/proc/net/tcp6"];

/// In the order of the kernel's numbers, from 1.
const STATES: &str = "ESTABLISHED SYN_SENT SYN_RECV FIN_WAIT1 FIN_WAIT2 TIME_WAIT CLOSE CLOSE_WAIT LAST_ACK LISTEN CLOSING";

pub(super) struct TcpConnection {
    pub(super) local: SocketAddr,
    pub(super) remote: SocketAddr,
    pub(super) state: &'static str,
}

pub(super) fn is_state(name: &str) -> bool {
    STATES.split(' ').any(|state| state == name)
}

pub(super) fn connections() -> Vec<TcpConnection> {
    let tables = FILES.map(|file| std::fs::read_to_string(file).unwrap_or_default());
    let lines = tables.iter().flat_map(|table| table.lines());
    lines.filter_map(connection).collect()
}

fn connection(line: &str) -> Option<TcpConnection> {
    let mut fields = line.split_whitespace().skip(1);
    let (local, remote) = (address(fields.next()?)?, address(fields.next()?)?);
    let number = usize::from_str_radix(fields.next()?, 16).ok()?;
    let state = STATES.split(' ').nth(number.checked_sub(1)?)?;
    Some(TcpConnection {
        local,
        remote,
        state,
    })
}

/// Each 32 bits of the address are written as a number in the machine's byte order.
fn address(text: &str) -> Option<SocketAddr> {
    let (words, port) = text.split_once(':')?;
    let mut bytes = Vec::new();
    for start in (0..words.len()).step_by(8) {
        let word = u32::from_str_radix(words.get(start..start + 8)?, 16).ok()?;
        bytes.extend(word.to_ne_bytes());
    }
    let host = match <[u8; 4]>::try_from(&bytes[..]) {
        Ok(short) => IpAddr::from(short),
        Err(_) => IpAddr::from(<[u8; 16]>::try_from(bytes).ok()?).to_canonical(),
    };
    Some(SocketAddr::new(host, u16::from_str_radix(port, 16).ok()?))
}
