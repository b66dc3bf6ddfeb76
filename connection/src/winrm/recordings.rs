//! Both clients against exchanges with real Windows, which Jordan Borean recorded for pypsrp.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};
use quick_xml::events::Event;
use quick_xml::name::ResolveResult;
use regex::Regex;

use super::library::LibraryClient;
use super::own::OwnClient;
use super::service::{Answer, Received, RemoteShell, ShellKind, ShellService};
use super::{WinrmAuth, WinrmProxy, WinrmSettings, WsmanFailure};

const FOLDER: &str = "../.cache/sdist/pypsrp-0.9.1/tests/tests_pypsrp/responses";
const NAMES: &str = "psrp_error_failed psrp_is_alive_invalid_selectors psrp_long_running_cmdlet psrp_open_runspace \
    psrp_receive_failure psrp_with_input winrs_bad_cmd_id winrs_extra_opts winrs_fail_poll_process winrs_no_cmd_shell \
    winrs_operation_timeout winrs_send winrs_standard winrs_stderr_rc winrs_unicode";
/// What pypsrp's own tests ask for, and what is optional.
const NOT_OURS: [&str; 8] = [
    "SessionId",
    "Environment",
    "WorkingDirectory",
    "Lifetime",
    "Arguments",
    "@End",
    "Shell/@Name",
    "shell}Name",
];

fn find(pattern: &str, text: &str) -> Option<String> {
    Some(Regex::new(pattern).unwrap().captures(text)?[1].to_owned())
}

/// The path of each element and attribute, with namespaces in full.
fn places(xml: &str) -> BTreeSet<String> {
    let mut reader = quick_xml::NsReader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut open, mut places) = (Vec::new(), BTreeSet::new());
    loop {
        match reader.read_resolved_event().unwrap() {
            (ResolveResult::Bound(namespace), Event::Start(start)) => {
                open.push(format!(
                    "{{{}}}{}",
                    namespace.0,
                    start.local_name().into_inner()
                ));
                let attributes = start
                    .attributes()
                    .flatten()
                    .filter(|it| it.key.as_namespace_binding().is_none());
                places.extend(
                    attributes.map(|it| {
                        format!("{}/@{}", open.join("/"), it.key.local_name().into_inner())
                    }),
                );
                places.insert(open.join("/"));
            }
            (_, Event::End(_)) => drop(open.pop()),
            (_, Event::Eof) => return places,
            _ => {}
        }
    }
}

/// Gives `reply` to one request. Returns that request.
async fn replay<T>(
    server: &Arc<tiny_http::Server>,
    reply: &str,
    asking: impl Future<Output = T>,
) -> (T, String) {
    let (server, reply) = (Arc::clone(server), reply.to_owned());
    let answering = thread::spawn(move || {
        let mut request = server
            .recv_timeout(std::time::Duration::from_secs(60))
            .unwrap()
            .unwrap();
        let text = std::io::read_to_string(request.as_reader()).unwrap();
        let (ours, theirs) = (
            find("MessageID[^>]*>([^<]+)", &text).unwrap(),
            find("RelatesTo>([^<]+)", &reply).unwrap(),
        );
        let status = if reply.contains("<s:Fault>") {
            500
        } else {
            200
        };
        request
            .respond(
                tiny_http::Response::from_string(reply.replace(&theirs, &ours))
                    .with_status_code(status),
            )
            .unwrap();
        text
    });
    (asking.await, answering.join().unwrap())
}

async fn perform(shell: &mut dyn RemoteShell, action: &str, recorded: &str) -> Answer<Received> {
    let command = find(r#"CommandId="([^"]+)"#, recorded).unwrap_or_default();
    match action {
        "Receive" => return shell.receive(&command).await,
        "Command" if command.is_empty() => assert_eq!(shell.start_command("a").await?.len(), 36),
        "Command" => shell.start_pipeline(&command, "AA==").await?,
        "Send" => shell.send(&command, b"a").await?,
        "Signal" => shell.stop_pipeline(&command).await?,
        _ => shell.delete().await?,
    }
    Ok(Received::default())
}

fn expect_outcome(outcome: Answer<Received>, reply: &str) {
    let stream = |name| {
        let parts = Regex::new(&format!(r#"<rsp:Stream Name="{name}"[^>]*>([^<]*)<"#)).unwrap();
        Vec::from_iter(
            parts
                .captures_iter(reply)
                .flat_map(|part| BASE64_STANDARD.decode(&part[1]).unwrap()),
        )
    };
    match find(r"Subcode><s:Value>\w+:(\w+)", reply).filter(|subcode| subcode != "TimedOut") {
        None => assert_eq!(
            outcome.unwrap(),
            Received {
                stdout: stream("stdout"),
                stderr: stream("stderr"),
                is_done: reply.contains("CommandState/Done"),
                exit_code: find(r"ExitCode>(\d+)", reply).map(|code| code.parse().unwrap()),
            }
        ),
        Some(subcode) => {
            let error = outcome.unwrap_err();
            assert_eq!(
                error.kind == WsmanFailure::Gone,
                subcode == "InvalidSelectors"
            );
            let words = find(r"(?s)<f:Message>.*?>?([^<>]+?) *</f:", reply).unwrap();
            assert!(
                error.is_fault && error.to_string().starts_with(&words),
                "{error}"
            );
        }
    }
}

#[tokio::test]
#[ignore = "needs the recordings: scripts/setup"]
async fn both_clients_read_each_reply_and_ours_asks_as_recorded() {
    let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
    let mut settings = WinrmSettings::new("127.0.0.1", "user");
    (settings.port, settings.https) = (server.server_addr().to_ip().unwrap().port(), false);
    (settings.auth, settings.allow_plaintext, settings.proxy) =
        (vec![WinrmAuth::Basic], true, WinrmProxy::Direct);
    let (own, library) = (
        OwnClient::new(&settings).unwrap(),
        LibraryClient::new(&settings, None).unwrap(),
    );
    let mut count = 0;
    for (client, is_ours) in [(&own as &dyn ShellService, true), (&library, false)] {
        for name in NAMES.split_whitespace() {
            let file =
                Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("{FOLDER}/test_{name}.yml"));
            let messages =
                winvoke_yaml::load_file(&file).unwrap().to_json_lossy()["messages"].take();
            let mut shell = None;
            for message in messages.as_array().unwrap() {
                let [recorded, reply] =
                    ["request", "response"].map(|part| message[part].as_str().unwrap());
                let resource = find("ResourceURI[^>]*>([^<]+)", recorded).unwrap();
                let request = match (
                    find(r"Action[^>]*>[^<]*/(\w+)<", recorded)
                        .unwrap()
                        .as_str(),
                    &mut shell,
                ) {
                    // We never ask for a shell's state.
                    ("Get", _) => continue,
                    ("Create", _) => {
                        let kind = if resource.ends_with("cmd") {
                            ShellKind::Cmd
                        } else {
                            ShellKind::Psrp {
                                resource: &resource,
                                opening: "AA==",
                            }
                        };
                        let (created, request) = replay(&server, reply, client.create(kind)).await;
                        assert_eq!(
                            Some(shell.insert(created.unwrap()).id().to_owned()),
                            find("ShellId>([^<]+)", reply)
                        );
                        request
                    }
                    (action, shell) => {
                        let (outcome, request) = replay(
                            &server,
                            reply,
                            perform(shell.as_deref_mut().unwrap(), action, recorded),
                        )
                        .await;
                        expect_outcome(outcome, reply);
                        request
                    }
                };
                count += 1;
                assert_eq!(find("ResourceURI[^>]*>([^<]+)", &request), Some(resource));
                if is_ours {
                    let (theirs, ours) = (places(recorded), places(&request));
                    let lacking = theirs
                        .difference(&ours)
                        .filter(|place| !NOT_OURS.iter().any(|it| place.contains(it)));
                    let strange = ours.difference(&theirs).filter(|place| {
                        !place.contains("Option") && !place.ends_with("IdleTimeOut")
                    });
                    assert_eq!(Vec::from_iter(lacking.chain(strange)), [""; 0], "{name}");
                }
            }
        }
    }
    assert!(count > 150, "{count}");
}
