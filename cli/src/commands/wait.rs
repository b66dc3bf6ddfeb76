//! `winvoke wait`: Ansible's `wait_for_connection`, for scripts.

use clap::Args;
use winvoke_controller::Config;
use winvoke_playbook::AdHocTask;
use winvoke_template::Value;

use super::selection::{SelectedHosts, without_become};
use crate::failure::{Exit, Result};
use crate::flags::{HostFlags, LibraryFlags, VerbosityFlag};
use crate::output::{AdHocFormat, AdHocReporter, Console};

#[derive(Args)]
pub(crate) struct Wait {
    /// Wait this long before the first attempt
    #[arg(long, value_name = "SECONDS", default_value_t = 0)]
    delay: u32,
    /// Wait this long between attempts
    #[arg(long, value_name = "SECONDS", default_value_t = 1)]
    sleep: u32,
    /// Give up on a host after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    timeout: u32,
    /// Give up one attempt to connect after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 5)]
    connect_timeout: u32,

    #[command(flatten)]
    hosts: HostFlags,
    #[command(flatten)]
    library: LibraryFlags,
    #[command(flatten)]
    output: AdHocFormat,
    #[command(flatten)]
    verbosity: VerbosityFlag,
}

impl Wait {
    pub(super) fn execute(self, mut config: Config, console: &mut Console) -> Result<Exit> {
        self.library.apply(&mut config);
        self.verbosity.apply(&mut config);
        // The wait has a limit of its own, and no secret.
        (config.task_timeout, config.no_log) = (0, false);
        let options = without_become(&mut config);
        let hosts = SelectedHosts::new(&self.hosts, options, config, console)?;
        if self.hosts.list_hosts {
            return Ok(hosts.list(self.output.json, console));
        }
        let args = [
            ("delay", self.delay),
            ("sleep", self.sleep),
            ("timeout", self.timeout),
            ("connect_timeout", self.connect_timeout),
        ];
        let task = AdHocTask {
            module: "ansible.builtin.wait_for_connection".into(),
            args: args
                .map(|(name, seconds)| (name.to_owned(), Value::Int(seconds.into())))
                .into(),
            ..AdHocTask::default()
        };
        let reporter = AdHocReporter::new(&self.output, false, hosts.config(), console)?;
        hosts.play(task, reporter)?.outcome
    }
}
