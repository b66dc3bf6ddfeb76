//! No task inherits anything from an earlier one.

mod check;
mod disposable;
mod logon;
mod modules;
mod processes;
mod restored;
mod ways;

use std::sync::Arc;

use serde_json::{Value, json};
use winvoke_executor::{Library, SearchPaths, Session, SessionOptions};
use winvoke_tests::{Call, TestHost, tools};

struct Tasks(Session);

impl Tasks {
    fn new(host: &TestHost) -> Self {
        Self::with(host, |_| {})
    }

    fn with(host: &TestHost, change: impl FnOnce(&mut SessionOptions)) -> Self {
        let mut paths = SearchPaths::default();
        paths.collections = vec![tools::fixture("isolation"), tools::collections()];
        // The same modules count as the user's own by their short names.
        paths.modules.push(tools::fixture(
            "isolation/ansible_collections/test/isolation/plugins/modules",
        ));
        paths
            .module_utils
            .push(tools::fixture("isolation/module_utils"));
        let mut settings = host.settings();
        change(&mut settings.session);
        let connection = settings.connection.connection().unwrap();
        Self(Session::new(
            connection,
            Arc::new(Library::new(paths)),
            settings.session,
        ))
    }

    async fn any(&mut self, module: &str, args: Value) -> Value {
        json!(
            self.0
                .run(&Call::new(module, args).task())
                .await
                .unwrap()
                .values()
        )
    }

    async fn ok(&mut self, module: &str, args: Value) -> Value {
        let result = self.any(module, args.clone()).await;
        assert_eq!(result["failed"], false, "{module} {args}: {result:#}");
        result
    }

    async fn leave(&mut self, what: &str, path: &str) -> Value {
        self.ok("test.isolation.leave", json!({"what": what, "path": path}))
            .await
    }

    /// The process id of the worker.
    async fn worker(&mut self) -> Value {
        self.ok("test.isolation.leave", json!({})).await["pid"].take()
    }

    async fn script(&mut self, script: &str) -> Value {
        self.ok("win_powershell", json!({"script": script})).await["output"].clone()
    }

    #[track_caller]
    fn expect_disposable(&mut self, because: &str) {
        self.expect_notice("a process of its own", because);
    }

    #[track_caller]
    fn expect_replaced(&mut self, because: &str) {
        self.expect_notice("worker was replaced", because);
    }

    #[track_caller]
    fn expect_notice(&mut self, event: &str, because: &str) {
        let notices = self.0.take_notices();
        assert!(
            matches!(&notices[..], [only] if only.contains(event) && only.contains(because)),
            "{because}: {notices:?}"
        );
    }

    #[track_caller]
    fn expect_kept(&mut self) {
        assert_eq!(self.0.take_notices(), [""; 0]);
    }
}
