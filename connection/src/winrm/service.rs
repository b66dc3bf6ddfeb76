//! What WinRM and PSRP ask of a client: the operations on a remote shell (MS-WSMV 3.1.4).

use async_trait::async_trait;

use super::failure::WsmanError;

pub(crate) type Answer<T = ()> = Result<T, WsmanError>;

/// The host reaps a shell whose controller vanished. A pending Receive keeps a live one busy.
pub(super) const SHELL_IDLE_SECONDS: u64 = 600;
/// Deleting a shell that cannot exist proves a login, and changes nothing.
pub(super) const NO_SHELL: &str = "00000000-0000-0000-0000-000000000000";

#[derive(Clone, Copy)]
pub(crate) enum ShellKind<'a> {
    Cmd,
    /// `opening` is the pool's first messages, in base64.
    Psrp {
        resource: &'a str,
        opening: &'a str,
    },
}

impl<'a> ShellKind<'a> {
    pub(super) fn resource(self) -> &'a str {
        match self {
            Self::Cmd => super::own::CMD_RESOURCE,
            Self::Psrp { resource, .. } => resource,
        }
    }
}

#[async_trait]
pub(crate) trait ShellService: Send + Sync {
    async fn create<'a>(&'a self, kind: ShellKind<'_>) -> Answer<Box<dyn RemoteShell + 'a>>;

    async fn delete_no_shell(&self) -> Answer;

    /// Whether its shells have the code page 65001.
    fn sets_code_page(&self) -> bool;
}

/// An empty `command` stands for a runspace pool itself.
#[async_trait]
pub(crate) trait RemoteShell: Send + Sync {
    fn id(&self) -> &str;

    /// Returns the command's id.
    async fn start_command(&self, line: &str) -> Answer<String>;

    /// `fragment` is in base64.
    async fn start_pipeline(&self, command: &str, fragment: &str) -> Answer;

    async fn send(&self, command: &str, input: &[u8]) -> Answer;

    /// It is empty if the operation timeout passes first.
    async fn receive(&self, command: &str) -> Answer<Received>;

    async fn stop_pipeline(&self, command: &str) -> Answer;

    /// It may be tried again.
    async fn delete(&mut self) -> Answer;
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Received {
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: Vec<u8>,
    pub(crate) is_done: bool,
    /// Windows sends it unsigned, and these are the same bits.
    pub(crate) exit_code: Option<i32>,
}
