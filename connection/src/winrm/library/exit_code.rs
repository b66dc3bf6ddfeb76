//! Exit codes from 2^31 on. winrm-rs cannot read them, and passes them on only as a log event.

use std::cell::Cell;
use std::fmt::Debug;
use std::sync::LazyLock;

use tracing::field::Field;
use tracing::instrument::WithSubscriber;
use tracing::{Dispatch, Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::winrm::own::reply::exit_code;

tokio::task_local!(static UNREAD: Cell<Option<i32>>);

static LISTENER: LazyLock<Dispatch> = LazyLock::new(|| {
    let parser = Targets::new().with_target("winrm_rs::soap::parser", Level::WARN);
    tracing_subscriber::registry()
        .with(ExitCodeLayer)
        .with(parser)
        .into()
});

/// Also gives the code that winrm-rs left out while it was `receiving`.
pub(super) async fn noting<T>(receiving: impl Future<Output = T>) -> (T, Option<i32>) {
    let noting = async {
        (
            receiving.with_subscriber(LISTENER.clone()).await,
            UNREAD.with(Cell::get),
        )
    };
    UNREAD.scope(Cell::new(None), noting).await
}

struct ExitCodeLayer;

impl<S: Subscriber> Layer<S> for ExitCodeLayer {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        event.record(&mut |field: &Field, value: &dyn Debug| {
            if field.name() == "raw" {
                UNREAD
                    .try_with(|unread| unread.set(exit_code(&format!("{value:?}"))))
                    .ok();
            }
        });
    }
}
