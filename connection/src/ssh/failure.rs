//! Reads from ssh's words why it ended.

use super::SshSettings;
use super::askpass::Prompts;
use crate::error::SshRefusal;
use crate::{Error, ErrorKind};

const QUOTED_CHARACTERS: usize = 300;
const CUT: [&str; 7] = [
    "closed by remote host",
    "Read from remote host",
    "Connection closed",
    "Connection reset",
    "Broken pipe",
    "not responding",
    "Received disconnect",
];

/// What an ssh that failed has left behind.
pub(super) struct Evidence {
    pub(super) log: String,
    /// The end of standard error, which jump hosts and the program write to as well.
    pub(super) stderr: String,
    pub(super) prompts: Prompts,
    pub(super) logged_on: bool,
}

pub(super) enum SshEnding {
    /// ssh did its job; the program was killed, or chose ssh's own exit code.
    Program,
    /// The link broke, and another may well hold.
    Cut(Error),
    Failed(Error),
}

impl Evidence {
    pub(super) fn ending(&self, settings: &SshSettings) -> SshEnding {
        let address = address(settings);
        let lost = |reason: &str| {
            SshEnding::Cut(Error::new(
                ErrorKind::Network,
                format!("the SSH connection to {address} was lost: {reason}"),
                "check the network, and whether the host or its sshd restarted",
            ))
        };
        if self.logged_on {
            return match self.line_with(&CUT[..2]) {
                None if self.log.contains("Transferred: sent") => SshEnding::Program,
                line => lost(&line.unwrap_or_else(|| self.last_words())),
            };
        }
        if let Some(error) = self.refusal(settings, &address) {
            return SshEnding::Failed(error);
        }
        match self.line_with(&CUT) {
            Some(line) => lost(&line),
            None => SshEnding::Failed(Error::new(
                ErrorKind::Network,
                format!("ssh could not connect to {address}: {}", self.last_words()),
                "run ssh -v with the same host and arguments to see more",
            )),
        }
    }

    fn refusal(&self, settings: &SshSettings, address: &str) -> Option<Error> {
        use ErrorKind::{Login, Network, Settings, Trust};

        let by_jump_host = |mark| self.stderr.contains(mark) && !self.log.contains(mark);
        let key_owner = if by_jump_host("Host key verification failed") {
            format!("a jump host on the way to {address}")
        } else {
            address.to_owned()
        };
        if self
            .line_with(&["IDENTIFICATION HAS CHANGED", "REVOKED HOST KEY"])
            .is_some()
            && !self.prompts.secret_offered
        {
            let place = self
                .line_with(&["Offending "])
                .map(|line| format!(" ({line})"));
            return Some(Error::new(
                Trust,
                format!(
                    "the host key of {key_owner} has changed or was revoked{}",
                    place.unwrap_or_default()
                ),
                "if the host was reinstalled, remove the old key with ssh-keygen -R; otherwise someone may be intercepting the connection",
            ).with_refusal(Some(SshRefusal::HostKeyChanged)));
        }
        if self.line_with(&["Host key verification failed"]).is_some() {
            return Some(Error::new(
                Trust,
                format!("the host key of {key_owner} is not known"),
                "connect once with ssh and compare the fingerprint, or add the key to known_hosts; ansible_host_key_checking=false accepts any new key",
            ));
        }
        if self.prompts.from_jump_host {
            return Some(Error::new(
                Login,
                format!("a jump host on the way to {address} asked for a password"),
                "log on to the jump host with a key or an agent; the password goes only to the target",
            ));
        }
        if let Some(line) = self.line_with(&["ssh_askpass: exec"]) {
            return Some(Error::new(
                Settings,
                format!("ssh cannot ask for the password: {line}"),
                "set TMPDIR to a folder from which programs may run",
            ));
        }
        let denied = self.line_with(&["Permission denied (", "Too many authentication failures"]);
        if denied.is_some() || self.prompts.unanswered {
            let reason = denied.unwrap_or_else(|| "it prompted for something more".to_owned());
            let offers = (reason.split_once("Permission denied ("))
                .and_then(|(_, rest)| rest.split_once(')'))
                .filter(|_| !by_jump_host("Permission denied ("))
                .map(|(methods, _)| SshRefusal::Offers(methods.replace(',', ", ")));
            let key_trouble = self.line_with(&["Load key ", "no such identity: "]);
            let key_trouble = key_trouble.filter(|_| settings.private_key_file.is_some());
            let hint = if by_jump_host("Permission denied (") {
                "check the jump host's user and key in ssh's configuration"
            } else if self.prompts.secret_offered {
                "check ansible_user and ansible_password, and that the account is neither locked nor expired"
            } else if key_trouble.is_some() {
                "the key file must exist, have mode 600 and Unix line ends; add a key with a passphrase to ssh-agent"
            } else {
                "check ansible_user, and give a password or an authorized key; an administrator's keys belong in C:\\ProgramData\\ssh\\administrators_authorized_keys"
            };
            let detail = key_trouble
                .map(|line| format!(" {line}"))
                .unwrap_or_default();
            return Some(
                Error::new(
                    Login,
                    format!("the login to {address} was refused: {reason}{detail}"),
                    hint,
                )
                .with_refusal(offers),
            );
        }

        let known: [(&[&str], _, _); 5] = [
            (
                &["Could not resolve hostname"],
                Network,
                "check ansible_host and DNS",
            ),
            (
                &["connect to host", "open failed", "timed out"],
                Network,
                "check that the host is up, that sshd runs (Start-Service sshd), and the port and firewall",
            ),
            (
                &[
                    "Unable to negotiate",
                    "invalid format",
                    "banner line contains",
                ],
                Network,
                "check that the port is an SSH server's, and that it shares algorithms with this ssh",
            ),
            (
                &["contains invalid characters"],
                Settings,
                "check ansible_host and ansible_user",
            ),
            (
                &[
                    "command-line",
                    "ad configuration option",
                    "unknown option",
                    "Can't open user config",
                    "Bad ",
                ],
                Settings,
                "correct ssh's configuration, or ansible_ssh_args, ansible_ssh_common_args or ansible_ssh_extra_args",
            ),
        ];
        known.into_iter().find_map(|(marks, kind, hint)| {
            let line = self.line_with(marks)?;
            Some(Error::new(
                kind,
                format!("ssh could not connect to {address}: {line}"),
                hint,
            ))
        })
    }

    fn lines(&self) -> impl DoubleEndedIterator<Item = &str> {
        let all = self.stderr.lines().chain(self.log.lines());
        all.filter(|line| !line.starts_with("debug") && !line.trim().is_empty())
    }

    fn line_with(&self, marks: &[&str]) -> Option<String> {
        let mut lines = self.lines();
        lines
            .find(|line| marks.iter().any(|mark| line.contains(mark)))
            .map(shortened)
    }

    fn last_words(&self) -> String {
        let mut lines = self
            .lines()
            .filter(|line| !line.starts_with("Authenticated "));
        lines
            .next_back()
            .map_or_else(|| "ssh gave no reason".to_owned(), shortened)
    }
}

pub(super) fn address(settings: &SshSettings) -> String {
    match settings.port {
        Some(port) => format!("{} port {port}", settings.host),
        None => settings.host.clone(),
    }
}

fn shortened(line: &str) -> String {
    let printable = line
        .trim()
        .trim_start_matches("ssh: ")
        .chars()
        .filter(|it| !it.is_control());
    printable.take(QUOTED_CHARACTERS).collect()
}
