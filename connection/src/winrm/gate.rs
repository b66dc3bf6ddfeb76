//! Has a host judge a password once, however many sessions are opened with it.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, Weak};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};
use winvoke_conventions::lock;

use super::login::{self, Client};
use super::{WinrmAuth, WinrmSettings};
use crate::error::REFUSAL_LIFETIME;
use crate::{Error, ErrorKind, Link};

/// It doubles with each refusal. Ten minutes then hold seven attempts, and Windows's default policy
/// locks an account at ten.
const FIRST_PAUSE: Duration = Duration::from_secs(5);

/// By a hash of the listener and the login. Each lasts as long as a connection has it.
static GATES: LazyLock<Mutex<HashMap<[u8; 32], Weak<PasswordGate>>>> =
    LazyLock::new(Mutex::default);

pub(crate) struct PasswordGate {
    key: [u8; 32],
    verdict: Mutex<Verdict>,
    /// How long the next refusal stands, even for a caller that waits for the host.
    pause: Mutex<Duration>,
    /// Held by the logon that finds out.
    turn: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Clone)]
enum Verdict {
    Unknown,
    Accepted(WinrmAuth),
    Refused(Instant, Error),
    /// Those who were waiting need not each find that out.
    Unreachable(Instant, Error),
}

pub(super) struct FirstLogon {
    gate: Arc<PasswordGate>,
    _turn: tokio::sync::OwnedMutexGuard<()>,
}

impl FirstLogon {
    pub(super) fn accepted(self, method: WinrmAuth) {
        *lock(&self.gate.verdict) = Verdict::Accepted(method);
        *lock(&self.gate.pause) = FIRST_PAUSE;
    }
}

impl PasswordGate {
    /// Refuses settings that cannot work. Nothing is sent.
    pub(crate) fn new(settings: &WinrmSettings) -> Result<Arc<Self>, Error> {
        login::check(settings)?;
        let login = format!(
            "{:?}",
            (
                settings.url(),
                &settings.user,
                &settings.auth,
                &settings.kerberos,
                &settings.credssp
            )
        );
        let key = Sha256::new()
            .chain_update(login)
            .chain_update(settings.exposed_password())
            .finalize()
            .into();
        let mut gates = lock(&GATES);
        Ok(gates.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let gate = Arc::new(Self {
                key,
                verdict: Mutex::new(Verdict::Unknown),
                pause: Mutex::new(FIRST_PAUSE),
                turn: Arc::default(),
            });
            gates.insert(key, Arc::downgrade(&gate));
            gate
        }))
    }

    pub(crate) fn forget_refusal(&self) {
        let (mut verdict, mut pause) = (lock(&self.verdict), lock(&self.pause));
        if matches!(*verdict, Verdict::Refused(time, _) if time.elapsed() >= *pause) {
            *verdict = Verdict::Unknown;
            *pause = pause.saturating_mul(2);
        }
    }

    /// Does `work` under a new logon. Gives the default if the caller stops first.
    pub(crate) async fn with_client<T: Default>(
        self: &Arc<Self>,
        settings: &WinrmSettings,
        link: &Link,
        work: impl AsyncFnOnce(&Client) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut first_logon = None;
        // The boxes keep what is needed only at the start or the end out of every host's memory.
        let choosing = Box::pin(async {
            let accepted = self.enter(&mut first_logon).await?;
            Ok(login::choose(settings, accepted).await)
        });
        let client = tokio::select! {
            () = link.stopped() => return Ok(T::default()),
            client = choosing => client?,
        };
        let error = match client {
            Err(error) => error,
            Ok(client) => {
                *lock(&client.first_logon) = first_logon;
                let outcome = work(&client).await;
                first_logon = lock(&client.first_logon).take();
                match outcome {
                    Err(error) => error,
                    done => return done,
                }
            }
        };
        let is_first = first_logon.is_some();
        self.note(&error, is_first);
        let error = Box::pin(login::diagnosed(settings, error)).await;
        self.note(&error, is_first);
        Err(error)
    }

    /// Returns the method that the host has accepted, or else makes this the logon that finds out.
    async fn enter(
        self: &Arc<Self>,
        first_logon: &mut Option<FirstLogon>,
    ) -> Result<Option<WinrmAuth>, Error> {
        let arrived = Instant::now();
        let turn = Arc::clone(&self.turn).lock_owned().await;
        match lock(&self.verdict).clone() {
            Verdict::Accepted(method) => return Ok(Some(method)),
            Verdict::Refused(time, error) if time.elapsed() < REFUSAL_LIFETIME => {
                return Err(error);
            }
            Verdict::Unreachable(time, error) if time > arrived => return Err(error),
            _ => {
                *first_logon = Some(FirstLogon {
                    gate: Arc::clone(self),
                    _turn: turn,
                })
            }
        }
        Ok(None)
    }

    fn note(&self, error: &Error, is_first: bool) {
        if error.refuses_password {
            *lock(&self.verdict) = Verdict::Refused(Instant::now(), error.clone());
        } else if is_first && error.kind() == ErrorKind::Network {
            *lock(&self.verdict) = Verdict::Unreachable(Instant::now(), error.clone());
        }
    }
}

impl Drop for PasswordGate {
    fn drop(&mut self) {
        let mut gates = lock(&GATES);
        if gates
            .get(&self.key)
            .is_some_and(|gate| gate.strong_count() == 0)
        {
            gates.remove(&self.key);
        }
    }
}
