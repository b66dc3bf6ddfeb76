//! The sessions of one host. It has several only while tasks are delegated to it side by side.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::Semaphore;
use tokio::time::timeout;
use winvoke_connection::Connection;
use winvoke_conventions::lock;
use winvoke_executor::Session;
use winvoke_inventory::SessionKey;

/// Windows allows a user 30 shells, and its PowerShell plugin 25.
const MOST_SESSIONS: usize = 24;
/// A queue of quick tasks moves sooner than another worker could start.
const PATIENCE: Duration = Duration::from_millis(100);

pub(super) struct Pooled {
    key: SessionKey,
    pub(super) session: Session,
    /// [`Seats::returns`] when it last came back.
    returned_as: u64,
}

impl Pooled {
    pub(super) fn new(key: SessionKey, session: Session) -> Box<Self> {
        Box::new(Self {
            key,
            session,
            returned_as: 0,
        })
    }
}

pub(super) struct HostPool {
    seats: Mutex<Seats>,
    /// One permit for each of [`Seats::free`]. It serves tasks in the order that they came.
    vacancies: Semaphore,
    /// It remembers a refused password, also while the host has no session.
    pub(super) last_connection: Mutex<Option<Arc<dyn Connection>>>,
}

struct Seats {
    /// Each with the count of resets that its session has seen.
    free: Vec<(Option<Box<Pooled>>, u64)>,
    count: usize,
    limit: usize,
    /// The tasks that have a seat, or wait for one.
    demand: usize,
    returns: u64,
    resets: u64,
    /// No seat comes or goes any more.
    is_closing: bool,
}

/// The right to one session. Dropping it frees it, or removes it if it is empty and one too many.
pub(super) struct Seat {
    pub(super) pooled: Option<Box<Pooled>>,
    pool: Arc<HostPool>,
    resets: u64,
    demand: Option<Demand>,
}

struct Demand(Arc<HostPool>);

impl Default for HostPool {
    fn default() -> Self {
        Self {
            seats: Mutex::new(Seats {
                free: vec![(None, 0)],
                count: 1,
                limit: MOST_SESSIONS,
                demand: 0,
                returns: 0,
                resets: 0,
                is_closing: false,
            }),
            vacancies: Semaphore::new(1),
            last_connection: Mutex::default(),
        }
    }
}

impl HostPool {
    /// A seat that is empty, or holds a session with this key. `add` is given a new one to fill.
    pub(super) async fn take(self: &Arc<Self>, key: &SessionKey, add: impl FnOnce(Seat)) -> Seat {
        lock(&self.seats).demand += 1;
        let demand = Demand(Arc::clone(self));
        let mut waiting = std::pin::pin!(self.wait(key));
        let mut seat = match timeout(PATIENCE, &mut waiting).await {
            Ok(seat) => seat,
            Err(_) => {
                self.new_seat().map(add);
                waiting.await
            }
        };
        seat.demand = Some(demand);
        let (returns, resets) = {
            let seats = lock(&self.seats);
            (seats.returns, seats.resets)
        };
        match &mut seat.pooled {
            Some(pooled) if pooled.key != *key || seat.resets != resets => seat.close().await,
            // A task in another session may have changed the account.
            Some(pooled) if pooled.returned_as != returns => pooled.session.note_change(),
            _ => {}
        }
        seat.resets = resets;
        seat
    }

    async fn wait(self: &Arc<Self>, key: &SessionKey) -> Seat {
        loop {
            let mut seat = self.next_free(Some(key)).await;
            if !self.is_crowded() {
                return seat;
            }
            seat.close().await;
        }
    }

    fn is_crowded(&self) -> bool {
        let seats = lock(&self.seats);
        seats.count > seats.limit && !seats.is_closing
    }

    async fn next_free(self: &Arc<Self>, key: Option<&SessionKey>) -> Seat {
        let permit = self.vacancies.acquire().await;
        permit.expect("the semaphore is never closed").forget();
        let mut seats = lock(&self.seats);
        let fits =
            |(pooled, _): &(Option<Box<Pooled>>, u64)| pooled.as_ref().map(|it| &it.key) == key;
        let index = seats.free.iter().rposition(fits).unwrap_or(0);
        let (pooled, resets) = seats.free.remove(index);
        self.seat(pooled, resets)
    }

    fn new_seat(self: &Arc<Self>) -> Option<Seat> {
        let mut seats = lock(&self.seats);
        (seats.count < seats.limit.min(seats.demand) && !seats.is_closing).then(|| {
            seats.count += 1;
            self.seat(None, seats.resets)
        })
    }

    fn seat(self: &Arc<Self>, pooled: Option<Box<Pooled>>, resets: u64) -> Seat {
        Seat {
            pooled,
            pool: Arc::clone(self),
            resets,
            demand: None,
        }
    }

    /// While tasks use the host, each session is closed before its next task instead.
    pub(super) async fn reset(self: &Arc<Self>) {
        lock(&self.seats).resets += 1;
        let is_idle = lock(&self.seats).demand == 0;
        if is_idle {
            self.close_some(self.vacancies.available_permits()).await;
        }
    }

    pub(super) async fn close(self: &Arc<Self>) {
        let count = {
            let mut seats = lock(&self.seats);
            seats.is_closing = true;
            seats.count
        };
        self.close_some(count).await;
    }

    async fn close_some(self: &Arc<Self>, count: usize) {
        let closing = (0..count).map(|_| async {
            let mut seat = self.next_free(None).await;
            seat.close().await;
            seat
        });
        drop(join_all(closing).await);
    }
}

impl Seat {
    pub(super) fn is_one_of_several(&self) -> bool {
        lock(&self.pool.seats).count > 1
    }

    pub(super) async fn close(&mut self) {
        if let Some(pooled) = &mut self.pooled {
            pooled.session.close().await;
        }
        self.pooled = None;
    }

    /// The host has no room for this session. One more shell is left free, as `raw` needs its own.
    pub(super) fn note_refusal(&self) {
        let mut seats = lock(&self.pool.seats);
        seats.limit = (seats.limit.min(seats.count - 1).saturating_sub(1)).max(1);
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut seats = lock(&self.pool.seats);
        if self.pooled.is_none() && seats.count > seats.limit && !seats.is_closing {
            seats.count -= 1;
            return;
        }
        seats.returns += 1;
        if let Some(pooled) = &mut self.pooled {
            pooled.returned_as = seats.returns;
        }
        seats.free.push((self.pooled.take(), self.resets));
        self.pool.vacancies.add_permits(1);
    }
}

impl Drop for Demand {
    fn drop(&mut self) {
        lock(&self.0.seats).demand -= 1;
    }
}
