//! The name and the port, which every remote connection needs.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;

use super::Step;

/// Enough for a status line or an SSH banner.
const FIRST_BYTES: usize = 256;

/// Where a service should listen, and how to make it do so.
pub(super) struct Service<'a> {
    pub(super) host: &'a str,
    pub(super) port: u16,
    pub(super) limit: Duration,
    /// The fix if nothing listens.
    pub(super) enable: &'a str,
}

/// What a port says, whatever it was expected to.
pub(super) enum Speech {
    Http,
    Ssh(String),
    Other,
    /// It closed the connection, or waited.
    Nothing,
}

impl Service<'_> {
    /// Adds the steps `name` and `port`, and returns the address that accepted a connection.
    pub(super) async fn connect(&self, steps: &mut Vec<Step>) -> Result<SocketAddr, Step> {
        let addresses = self.resolve(steps).await?;
        // As in a run, an address that is silent leaves time for the others.
        let share = self.limit / u32::try_from(addresses.len()).unwrap_or(u32::MAX);
        let (mut causes, mut refused) = (Vec::new(), false);
        for address in addresses {
            match timeout(share, TcpStream::connect(address)).await {
                Ok(Ok(_)) => {
                    steps.push(Step::passed("port", format!("{address} is open")));
                    return Ok(address);
                }
                Ok(Err(error)) if error.kind() == io::ErrorKind::ConnectionRefused => {
                    refused = true;
                    causes.push(format!("{address} refused the connection"));
                }
                Ok(Err(error)) => causes.push(format!("{address} cannot be reached: {error}")),
                Err(_) => causes.push(format!("{address} did not answer within {share:.0?}")),
            }
        }
        let fix = if refused {
            format!(
                "nothing listens there. Check ansible_port, or {}",
                self.enable
            )
        } else {
            format!(
                "the host is off, or a firewall drops the packets. Check ansible_host and any firewall on the way, and run on the host:\n  \
                 New-NetFirewallRule -DisplayName 'Remote management ({0})' -Direction Inbound -Protocol TCP -LocalPort {0} -Action Allow",
                self.port
            )
        };
        Err(Step::failed("port", causes.join("; "), fix))
    }

    async fn resolve(&self, steps: &mut Vec<Step>) -> Result<Vec<SocketAddr>, Step> {
        let host = self.host.trim_start_matches('[').trim_end_matches(']');
        if let Ok(address) = host.parse::<IpAddr>() {
            steps.push(Step::passed("name", format!("{address} is an address")));
            return Ok(vec![SocketAddr::new(address, self.port)]);
        }
        let failed = |cause: String| {
            Step::failed(
                "name",
                format!("`{host}` does not resolve: {cause}"),
                "set ansible_host to the host's address or its full DNS name, without a scheme or a port",
            )
        };
        let addresses: Vec<_> = timeout(self.limit, lookup_host((host, self.port)))
            .await
            .map_err(|_| failed(format!("no answer within {:.0?}", self.limit)))?
            .map_err(|error| failed(error.to_string()))?
            .collect();
        if addresses.is_empty() {
            return Err(failed("it has no address".into()));
        }
        let listed: Vec<_> = addresses.iter().map(|it| it.ip().to_string()).collect();
        steps.push(Step::passed(
            "name",
            format!("{host} is {}", listed.join(", ")),
        ));
        Ok(addresses)
    }
}

/// Sends a plain HTTP request without credentials, to learn what else a port may be.
pub(super) async fn listen_to(address: SocketAddr, limit: Duration) -> Speech {
    let exchange = async {
        let mut stream = TcpStream::connect(address).await?;
        let request = format!("GET /wsman HTTP/1.1\r\nHost: {address}\r\n\r\n");
        stream.write_all(request.as_bytes()).await?;
        let mut bytes = [0; FIRST_BYTES];
        let count = stream.read(&mut bytes).await?;
        io::Result::Ok(String::from_utf8_lossy(&bytes[..count]).into_owned())
    };
    let Ok(Ok(text)) = timeout(limit, exchange).await else {
        return Speech::Nothing;
    };
    match text.lines().next() {
        Some(line) if line.starts_with("HTTP/") => Speech::Http,
        Some(line) if line.starts_with("SSH-") => Speech::Ssh(line.to_owned()),
        Some(_) => Speech::Other,
        None => Speech::Nothing,
    }
}
