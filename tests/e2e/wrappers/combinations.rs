//! Become, async and coverage in all 8 combinations, over every connection.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use winvoke_executor::{
    Background, Become, BecomeMethod, Coverage, CoverageFilter, Library, SearchPaths, Session, Task,
};
use winvoke_tests::{Sudo, TestHost, tools};

#[tokio::test]
#[ignore = "needs root: scripts/test-wine"]
async fn over_winrm() {
    check("winrm").await;
}

#[tokio::test]
#[ignore = "needs root: scripts/test-wine"]
async fn over_psrp() {
    check("psrp").await;
}

#[tokio::test]
#[ignore = "needs root: scripts/test-wine"]
async fn over_ssh() {
    check("ssh").await;
}

async fn check(connection: &str) {
    let host = TestHost::with_sudo(connection);
    let mut paths = SearchPaths::default();
    paths.modules.push(tools::fixture("combinations/library"));
    let library = Arc::new(Library::new(paths));

    for measured in [false, true] {
        let coverage = Coverage::new(CoverageFilter::default());
        let mut settings = host.settings();
        settings.session.coverage = measured.then(|| coverage.clone());
        let connection = settings.connection.connection().unwrap();
        let mut session = Session::new(connection, library.clone(), settings.session);

        let mut processes = Vec::new();
        // The first two come again, to show that their workers were kept.
        for (other_user, job) in [(0, 0), (1, 0), (0, 1), (1, 1), (0, 0), (1, 0)] {
            let (other_user, job) = (other_user == 1, job == 1);
            let case = format!("become {other_user}, async {job}, coverage {measured}");
            // Half of them fail, which must change none of this.
            let fail = other_user != measured;
            let mut task = Task::new("identity");
            task.args.insert("fail".into(), json!(fail));
            task.environment
                .push(("GREETING".into(), "héllo $x".into()));
            task.run_as = other_user.then(|| Become::new(BecomeMethod::Sudo, Sudo::SECOND));
            task.background =
                job.then(|| Background::new(Duration::from_secs(120), Duration::from_secs(1)));

            let result = session.run(&task).await.expect(&case);
            let values = result.values();
            let user = if other_user {
                Sudo::SECOND
            } else {
                Sudo::LOGIN
            };
            assert_eq!(values.get("user"), Some(&json!(user)), "{case}: {values:?}");
            assert_eq!(values["variable"], "héllo $x", "{case}");
            assert_eq!(result.failed(), fail, "{case}: {values:?}");
            assert_eq!(values.contains_key("ansible_job_id"), job, "{case}");
            assert_eq!(result.warnings(), [""; 0], "{case}");
            processes.push(values["pid"].clone());

            let hits: Vec<_> = coverage
                .take("host")
                .files
                .into_iter()
                .map(|file| file.lines)
                .collect();
            let (failing, passing) = (u64::from(fail), u64::from(!fail));
            let expected = [
                (2, 1),
                (3, 1),
                (4, 1),
                (5, 1),
                (6, 1),
                (7, failing),
                (9, passing),
            ];
            assert_eq!(
                hits,
                Vec::from_iter(measured.then(|| expected.into())),
                "{case}"
            );
        }
        assert_eq!(
            processes[..2],
            processes[4..],
            "{:?}",
            session.take_notices()
        );
        session.close().await;
    }
    host.expect_no_shells();
}
