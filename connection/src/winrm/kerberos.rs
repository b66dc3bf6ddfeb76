//! Gets a Kerberos ticket to where winrm-rs looks for it: the process's default cache.

use std::io;
use std::process::Stdio;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use secrecy::{ExposeSecret, SecretString};
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::time::timeout;

use super::{Kinit, WinrmAuth, WinrmSettings};
use crate::{Error, ErrorKind, Settings};

const CACHE_VARIABLE: &str = "KRB5CCNAME";
/// A later logon asks again, well before a ticket's usual ten hours are over.
const RENEW_AFTER: Duration = Duration::from_secs(3600);
/// How MIT's kinit says that no password was judged.
const NO_KDC: &str = "Cannot contact any KDC";

static FOLDER: Mutex<Option<TempDir>> = Mutex::new(None);
/// Held while kinit runs, so that many hosts cost one attempt.
static ATTEMPTS: tokio::sync::Mutex<Vec<Attempt>> = tokio::sync::Mutex::const_new(Vec::new());

static OUTDATED_AT: Mutex<Option<Instant>> = Mutex::new(None);

/// Has later logons by password get new Kerberos tickets. A ticket lists its user's groups.
#[doc(hidden)]
pub fn outdate_tickets() {
    *OUTDATED_AT.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
}

fn is_current(asked_at: Instant) -> bool {
    let outdated_at = *OUTDATED_AT.lock().unwrap_or_else(PoisonError::into_inner);
    asked_at.elapsed() < RENEW_AFTER && outdated_at.is_none_or(|time| time < asked_at)
}

struct Attempt {
    principal: String,
    password: SecretString,
    outcome: Result<Instant, Error>,
}

/// This process's private Kerberos cache, which logins by password need.
#[derive(Debug)]
#[non_exhaustive]
pub struct TicketCache;

impl TicketCache {
    /// Creates the cache and points `KRB5CCNAME` at it, if one of `hosts` needs it.
    /// Call [`remove`](Self::remove) before the process ends.
    ///
    /// # Safety
    ///
    /// As for [`std::env::set_var`]: call it before other threads start.
    #[allow(
        unsafe_code,
        reason = "the Kerberos library takes its cache only from the environment"
    )]
    pub unsafe fn create<'a>(hosts: impl IntoIterator<Item = &'a Settings>) -> io::Result<()> {
        let needed = hosts.into_iter().any(|host| match host {
            Settings::Winrm(settings) => needs_private_cache(settings),
            Settings::Psrp(settings) => needs_private_cache(&settings.endpoint),
            _ => false,
        });
        let mut folder = folder();
        if needed && folder.is_none() {
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            let created = folder.insert(builder.prefix("winvoke-krb5-").tempdir()?);
            let name = format!("FILE:{}", created.path().join("tickets").display());
            // SAFETY: the caller promises that there is no other thread.
            unsafe { std::env::set_var(CACHE_VARIABLE, name) };
        }
        Ok(())
    }

    /// Deletes the cache with its tickets, if there is one.
    pub fn remove() {
        folder().take();
    }
}

fn folder() -> MutexGuard<'static, Option<TempDir>> {
    FOLDER.lock().unwrap_or_else(PoisonError::into_inner)
}

fn needs_private_cache(settings: &WinrmSettings) -> bool {
    WinrmAuth::Kerberos.is_built()
        && settings.auth.contains(&WinrmAuth::Kerberos)
        && settings.kinit.is_some()
        && settings.password.is_some()
}

/// Makes sure that the default cache holds a ticket of the user, and of nobody else.
pub(super) async fn obtain_ticket(settings: &WinrmSettings) -> Result<(), Error> {
    let private = folder().is_some();
    match (&settings.kinit, &settings.password) {
        (Some(kinit), Some(password)) if private => log_on(settings, kinit, password).await,
        (Some(_), Some(_)) => Err(Error::new(
            ErrorKind::Settings,
            "a Kerberos login by password needs a private ticket cache",
            "give the password in the inventory, a flag, or the play's vars, vars_files or vars_prompt \
             (a library calls TicketCache::create), or run kinit and set no password",
        )),
        _ if private => Err(Error::new(
            ErrorKind::Settings,
            "this host would use your Kerberos ticket cache, but another in this run logs on by password",
            "give all of them the same ansible_password and ansible_winrm_kinit_mode, or separate them with --limit",
        )),
        _ => check_own_cache(settings).await,
    }
}

/// Hosts log on in turn, and must not each wait for a KDC that is away.
static LAST_SILENCE: tokio::sync::Mutex<Option<(Instant, Error)>> =
    tokio::sync::Mutex::const_new(None);
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(30);

/// `DOMAIN\user` names no realm, so the default one applies.
fn principal(user: &str) -> &str {
    user.split_once('\\').map_or(user, |(_, name)| name)
}

async fn log_on(
    settings: &WinrmSettings,
    kinit: &Kinit,
    password: &SecretString,
) -> Result<(), Error> {
    let principal = principal(&settings.user);
    let mut attempts = ATTEMPTS.lock().await;
    let holder = attempts.iter().find(|attempt| attempt.outcome.is_ok());
    if let Some(holder) = holder.filter(|holder| !holder.principal.eq_ignore_ascii_case(principal))
    {
        return Err(Error::new(
            ErrorKind::Settings,
            format!(
                "ansible_user is `{principal}`, but one run can use only one Kerberos principal, and has `{}`",
                holder.principal
            ),
            "give these hosts the same ansible_user, or separate them with --limit",
        ));
    }
    let earlier = attempts.iter().rfind(|attempt| {
        attempt.principal == principal
            && attempt.password.expose_secret() == password.expose_secret()
    });
    match earlier.map(|attempt| &attempt.outcome) {
        Some(Ok(time)) if is_current(*time) => return Ok(()),
        Some(Err(error)) => return Err(error.clone()),
        _ => {}
    }
    let mut silence = LAST_SILENCE.lock().await;
    if let Some((time, error)) = &*silence
        && time.elapsed() < ASK_AGAIN_AFTER
    {
        return Err(error.clone());
    }
    let asked_at = Instant::now();
    let outcome = run_kinit(kinit, principal, password, settings.connect_timeout)
        .await
        .inspect_err(|error| {
            if error.kind() == ErrorKind::Login {
                *silence = Some((Instant::now(), error.clone()));
            }
        })?;
    attempts.push(Attempt {
        principal: principal.to_owned(),
        password: password.clone(),
        outcome: outcome.clone().map(|()| asked_at),
    });
    outcome
}

/// The inner result is the KDC's verdict. The outer error means that there was none.
async fn run_kinit(
    kinit: &Kinit,
    principal: &str,
    password: &SecretString,
    deadline: Duration,
) -> Result<Result<(), Error>, Error> {
    if principal.is_empty() || principal.starts_with('-') {
        return Err(Error::new(
            ErrorKind::Settings,
            format!("`{principal}` is not a Kerberos principal"),
            "set ansible_user to user@REALM",
        ));
    }
    let program = &kinit.program;
    let cannot_run = |error: io::Error| {
        Error::new(
            ErrorKind::Settings,
            format!("cannot run {}: {error}", program.display()),
            "install krb5-user (Fedora: krb5-workstation), or set ansible_winrm_kinit_cmd",
        )
    };
    let refused = |cause: &str| {
        Error::new(
            ErrorKind::Login,
            format!("cannot get a Kerberos ticket for `{principal}`: {cause}"),
            "check ansible_password, that ansible_user is user@REALM with the realm in capitals, the KDC in krb5.conf, and the clock",
        )
    };
    let mut child = Command::new(program)
        .args(&kinit.arguments)
        .arg(principal)
        .env("LANGUAGE", "en")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .map_err(cannot_run)?;
    let conversation = async {
        if let Some(mut input) = child.stdin.take() {
            // If kinit ends without asking, its own message says why.
            let _ = input.write_all(password.expose_secret().as_bytes()).await;
            let _ = input.write_all(b"\n").await;
        }
        child.wait_with_output().await
    };
    let output = timeout(deadline, conversation)
        .await
        .map_err(|_| refused("the KDC did not answer in time"))?
        .map_err(cannot_run)?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    let complaint = match complaint.trim() {
        "" => output.status.to_string(),
        text if password.expose_secret().is_empty() => text.to_owned(),
        text => text.replace(password.expose_secret(), "********"),
    };
    match output.status.success() {
        true => Ok(Ok(())),
        false if complaint.contains(NO_KDC) => Err(refused(&complaint)),
        false => Ok(Err(refused(&complaint))),
    }
}

/// winrm-rs would log on as whoever owns the cache, whatever the inventory says.
async fn check_own_cache(settings: &WinrmSettings) -> Result<(), Error> {
    let wanted = principal(&settings.user).to_lowercase();
    let lookup = timeout(
        settings.connect_timeout,
        tokio::task::spawn_blocking(cache_owner),
    );
    let owner = match lookup.await {
        Ok(Ok(owner)) => owner,
        _ => Err("the Kerberos library did not answer".to_owned()),
    };
    let owner = owner.map_err(|cause| {
        Error::new(
            ErrorKind::Login,
            format!("there is no usable Kerberos ticket: {cause}"),
            "run `kinit user@REALM`, or set ansible_password",
        )
    })?;
    let is_other = |owner: &String| {
        let owner = owner.to_lowercase();
        let name = owner.rsplit_once('@').map(|(name, _)| name);
        !wanted.is_empty() && owner != wanted && name != Some(&wanted)
    };
    match owner.filter(is_other) {
        Some(owner) => Err(Error::new(
            ErrorKind::Settings,
            format!(
                "ansible_user is `{}`, but the Kerberos ticket cache belongs to `{owner}`",
                settings.user
            ),
            "run kinit or kswitch for that user, or set ansible_password",
        )),
        None => Ok(()),
    }
}

#[cfg(all(feature = "kerberos", unix))]
fn cache_owner() -> Result<Option<String>, String> {
    use libgssapi::credential::{Cred, CredUsage};
    Cred::acquire(None, None, CredUsage::Initiate, None)
        .and_then(|credential| credential.name())
        .map(|name| Some(name.to_string()))
        .map_err(|error| error.to_string())
}

/// On Windows the ticket is that of the logon session.
#[cfg(not(all(feature = "kerberos", unix)))]
fn cache_owner() -> Result<Option<String>, String> {
    Ok(None)
}
