//! A listener with certificates or a Kerberos realm.

use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs, thread};

use serde_json::{Map, Value, json};
use tempfile::TempDir;

use crate::{Run, TestHost, tools};

/// Set in a process that [`Site::in_own_process`] has started.
const FOLDER: &str = "WINVOKE_TEST_SITE";

/// A listener, and the folder that it wrote its certificates and `krb5.conf` to.
pub struct Site {
    /// The listener.
    pub host: TestHost,
    files: PathBuf,
    _owner: Option<TempDir>,
}

impl Site {
    /// `options` are the listener's.
    pub fn start(options: &str) -> Self {
        let owner = TempDir::new().expect("a temporary folder");
        Self::open(options, owner.path().into(), Some(owner))
    }

    /// For a test that uses Kerberos in its own process, whose environment must name the realm. It
    /// runs the test again in such a process, where it gives the site. Here it gives `None`.
    pub fn in_own_process(options: &str) -> Option<Self> {
        let test = thread::current()
            .name()
            .map(str::to_owned)
            .filter(|name| name != "main");
        if let Some(folder) = env::var_os(FOLDER) {
            return Some(Self::open(options, folder.into(), None));
        }
        let folder = TempDir::new().expect("a temporary folder");
        let mut command = std::process::Command::new(env::current_exe().expect("its own path"));
        match &test {
            Some(name) => command.args(["--exact", name, "--include-ignored", "--nocapture"]),
            None => command.args(env::args().skip(1)),
        };
        command
            .env(FOLDER, folder.path())
            .env("KRB5_CONFIG", folder.path().join("krb5.conf"));
        let finished = command
            .start()
            .wait_at_most(Duration::from_secs(1800))
            .expect_code(0);
        assert!(
            test.is_none() || finished.stdout.contains(" 1 passed"),
            "{finished}"
        );
        print!("{}", finished.stdout);
        None
    }

    fn open(options: &str, files: PathBuf, owner: Option<TempDir>) -> Self {
        let mut arguments = vec!["--files", files.to_str().expect("a path in UTF-8")];
        arguments.extend(options.split_whitespace());
        Self {
            host: TestHost::listener_with(&arguments),
            files,
            _owner: owner,
        }
    }

    /// A path in its folder.
    pub fn file(&self, name: &str) -> String {
        self.files.join(name).to_string_lossy().into()
    }

    /// The listener's own variables, with these changed. A null removes one.
    pub fn variables(&self, changes: &Value) -> Map<String, Value> {
        let mut variables = self.host.variables().clone();
        variables.extend(changes.as_object().expect("an object").clone());
        variables
    }

    /// The changes that log on with `method` over `connection`.
    pub fn login(&self, connection: &str, method: &str) -> Value {
        let own = |name| self.host.variables().get(name).cloned();
        let user = match method {
            "kerberos" => format!("{}@WINVOKE.TEST", self.host.user()),
            _ => self.host.user().to_owned(),
        };
        json!({
            "ansible_connection": connection,
            "ansible_host": "localhost",
            "ansible_user": user,
            "ansible_winrm_transport": method,
            "ansible_psrp_auth": method,
            "ansible_psrp_protocol": own("ansible_winrm_scheme"),
            "ansible_psrp_ca_cert": own("ansible_winrm_ca_trust_path"),
        })
    }

    /// An inventory with the hosts `h0`, `h1` and so on, each with its changes over `common`.
    pub fn inventory(&self, common: &Value, hosts: &[Value]) -> String {
        let mut common = self.variables(common);
        common.retain(|_, value| !value.is_null());
        let hosts = hosts
            .iter()
            .enumerate()
            .map(|(index, host)| (format!("h{index}"), host.clone()));
        let inventory = json!({"all": {"vars": common, "hosts": Value::from_iter(hosts)}});
        fs::write(self.file("hosts.json"), inventory.to_string()).expect("writing an inventory");
        self.file("hosts.json")
    }

    /// Has a command use this realm, and a ticket cache in the folder.
    pub fn in_realm<'a>(
        &self,
        command: &'a mut std::process::Command,
    ) -> &'a mut std::process::Command {
        command
            .env("KRB5_CONFIG", self.file("krb5.conf"))
            .env("KRB5CCNAME", self.file("own-cache"))
    }

    /// Puts a ticket in that cache.
    pub fn kinit(&self, arguments: &[&str]) {
        fs::write(self.file("password"), self.host.password()).expect("writing the password");
        let password = fs::File::open(self.file("password")).expect("the password");
        let mut kinit = tools::isolated(tools::program("kinit"));
        self.in_realm(&mut kinit)
            .args(arguments)
            .stdin(password)
            .run()
            .expect_code(0);
    }

    /// How often the listener has counted something, such as `accepted ntlm` or `Create`.
    pub fn count(&self, event: &str) -> u64 {
        self.host.stats().operations(event)
    }

    /// How many lines of the KDC's log hold all of `words`.
    pub fn kdc_count(&self, words: &[&str]) -> usize {
        let log = fs::read_to_string(self.file("kdc.log")).expect("the KDC's log");
        log.lines()
            .filter(|line| words.iter().all(|word| line.contains(word)))
            .count()
    }
}
