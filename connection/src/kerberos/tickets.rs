//! The tickets that passwords have given. However many hosts use a password, the KDC is asked once.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant, SystemTime};

use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};
use winvoke_conventions::lock;

use super::cache::{MemoryCache, default_realm};
use super::context::Credential;
use super::failure::KerberosFailure;
use super::library::functions;
use super::{in_time, kinit};
use crate::error::REFUSAL_LIFETIME;
use crate::{Error, ErrorKind, Kinit, WinrmSettings};

/// A ticket lists its user's groups, so even a long-lived one is not kept for long.
const LONGEST_USE: Duration = Duration::from_secs(3600);
/// Hosts log on in turn, and must not each wait for a KDC that is away.
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(10);

type SharedAccount = Arc<tokio::sync::Mutex<Account>>;

/// By a hash of the principal and the password.
static ACCOUNTS: LazyLock<Mutex<HashMap<[u8; 32], SharedAccount>>> = LazyLock::new(Mutex::default);
static DOMAIN_CHANGES: AtomicU64 = AtomicU64::new(0);

#[derive(Default)]
struct Account {
    /// By the way that they were got, and whether they can be forwarded.
    tickets: HashMap<(Kinit, bool), Ticket>,
    failure: Option<(Instant, Error)>,
    domain_changes: u64,
}

/// Its times are the calendar's, which goes on while the machine sleeps.
struct Ticket {
    cache: Arc<MemoryCache>,
    renew_at: SystemTime,
    ends_at: SystemTime,
}

/// Has later logons by password get new Kerberos tickets. A ticket lists its user's groups.
#[doc(hidden)]
pub fn outdate_tickets() {
    DOMAIN_CHANGES.fetch_add(1, Ordering::Relaxed);
}

/// `DOMAIN\user` stands for that user in the default realm only if the realm is named after the
/// domain. Otherwise the password would be tried on somebody else's account.
pub(super) fn principal(user: &str) -> Result<&str, Error> {
    let Some((domain, name)) = user.split_once('\\') else {
        return Ok(user);
    };
    let realm = default_realm(functions()?).unwrap_or_default();
    let mut names = [realm.as_str()].into_iter().chain(realm.split('.').next());
    match names.any(|it| it.eq_ignore_ascii_case(domain)) {
        true => Ok(name),
        false => Err(Error::new(
            ErrorKind::Settings,
            format!("`{user}` is not in the default Kerberos realm"),
            "set ansible_user to user@REALM, or log on with ntlm",
        )),
    }
}

/// `None` stands for the user's own cache.
pub(super) async fn obtain(settings: &WinrmSettings) -> Result<Option<Arc<MemoryCache>>, Error> {
    let (Some(kinit), Some(password)) = (settings.kinit.clone(), settings.password.clone()) else {
        return Ok(None);
    };
    // Windows ignores the letter case of a name.
    let key = Sha256::new()
        .chain_update(principal(&settings.user)?.to_lowercase())
        .chain_update([0])
        .chain_update(password.expose_secret());
    let account = Arc::clone(lock(&ACCOUNTS).entry(key.finalize().into()).or_default());
    let own = settings.clone();
    let asking = async {
        let mut account = account.lock_owned().await;
        // A task of its own, so that the KDC's verdict is kept although the host gives up.
        tokio::spawn(async move { account.ticket(&own, kinit, password).await }).await
    };
    in_time(settings, asking).await?.map(Some)
}

impl Account {
    async fn ticket(
        &mut self,
        settings: &WinrmSettings,
        kinit: Kinit,
        password: SecretString,
    ) -> Result<Arc<MemoryCache>, Error> {
        let domain_changes = DOMAIN_CHANGES.load(Ordering::Relaxed);
        if std::mem::replace(&mut self.domain_changes, domain_changes) != domain_changes {
            self.tickets.clear();
            // The change may have been to this account's password.
            self.failure = None;
        }
        let (key, now) = ((kinit, settings.kerberos.delegate), SystemTime::now());
        if let Some(ticket) = self
            .tickets
            .get(&key)
            .filter(|ticket| now < ticket.renew_at)
        {
            return Ok(Arc::clone(&ticket.cache));
        }
        let stands_for = |error: &Error| match error.refuses_password {
            true => REFUSAL_LIFETIME,
            false => ASK_AGAIN_AFTER,
        };
        let error = match &self.failure {
            Some((time, error)) if time.elapsed() < stands_for(error) => error.clone(),
            _ => match ask(settings, &key.0, password).await {
                Ok(ticket) => {
                    return Ok(Arc::clone(
                        &self.tickets.entry(key).insert_entry(ticket).get().cache,
                    ));
                }
                Err(error) => self.failure.insert((Instant::now(), error)).1.clone(),
            },
        };
        let earlier = self
            .tickets
            .get(&key)
            .filter(|ticket| SystemTime::now() < ticket.ends_at);
        earlier.map(|ticket| Arc::clone(&ticket.cache)).ok_or(error)
    }
}

async fn ask(
    settings: &WinrmSettings,
    kinit: &Kinit,
    password: SecretString,
) -> Result<Ticket, Error> {
    let (library, name) = (functions()?, principal(&settings.user)?.to_owned());
    if name.is_empty() || name.starts_with('-') {
        let cause = format!("`{name}` is not a Kerberos principal");
        return Err(Error::new(
            ErrorKind::Settings,
            cause,
            "set ansible_user to user@REALM",
        ));
    }
    tracing::debug!("asking the KDC for a ticket of {name}");
    let (cache, forwardable, asked_at) = (
        Arc::new(MemoryCache::new(library)),
        settings.kerberos.delegate,
        SystemTime::now(),
    );
    let filled = if *kinit == Kinit::default() {
        let cache = Arc::clone(&cache);
        // The library has timeouts of its own.
        let asking =
            tokio::task::spawn_blocking(move || cache.log_on(&name, &password, forwardable));
        asking.await.unwrap_or(Err(KerberosFailure::silence()))
    } else {
        let through_program = async {
            let file = tempfile::NamedTempFile::new()?.into_temp_path();
            let outcome = kinit::run(kinit, &name, &password, forwardable, &file).await?;
            std::io::Result::Ok(outcome.and_then(|()| cache.take_from(&file)))
        };
        let outcome = tokio::time::timeout(settings.connect_timeout, through_program).await;
        outcome.unwrap_or(Ok(Err(KerberosFailure::silence()))).map_err(|error| {
            Error::new(
                ErrorKind::Settings,
                format!("cannot run {}: {error}", kinit.program.display()),
                "install krb5-user (Fedora: krb5-workstation), or correct ansible_winrm_kinit_cmd",
            )
        })?
    };
    let credential = filled.and_then(|()| Credential::acquire(library, None, Some(&cache)));
    let lifetime = credential
        .map_err(|failure| failure.about_user(&settings.user))?
        .lifetime;
    Ok(Ticket {
        cache,
        renew_at: asked_at + (lifetime / 2).min(LONGEST_USE),
        ends_at: asked_at + lifetime,
    })
}
