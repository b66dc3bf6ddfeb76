//! The rule that a task runs at most once, against a host that is only a script of mishaps.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use winvoke_connection::{Connection, ErrorKind as Layer, Event, Link, Process, Program};

use crate::worker::frame::{self, FrameDecoder, FrameKind, Line};
use crate::{Error, ErrorKind, Library, SearchPaths, Session, SessionOptions, Task, TaskResult};

const RESULT: &[u8] = br#"{"stdout": "{\"changed\": true}"}"#;

/// What becomes of a request.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Mishap {
    None,
    EndsBeforeItArrives,
    Declines,
    LosesTheRequest,
    LosesTheReply,
    DiesInTheTask,
    IsCutInTheTask,
    FallsSilent,
}

#[derive(Default)]
struct Record {
    mishaps: VecDeque<Mishap>,
    workers: usize,
    runs: usize,
}

#[derive(Clone, Default)]
struct FakeHost(Arc<Mutex<Record>>);

impl Connection for FakeHost {
    fn start(&self, _: &Program) -> Process {
        self.0.lock().unwrap().workers += 1;
        let host = self.clone();
        Process::spawn(|link| async move {
            tokio::select! {
                () = link.stopped() => Ok(None),
                ended = host.serve(&link) => ended,
            }
        })
    }
}

impl FakeHost {
    async fn serve(&self, link: &Link) -> Result<Option<i32>, winvoke_connection::Error> {
        let answer =
            |kind, number, body| link.report(Event::Stdout(frame::encode(kind, number, body)));
        link.next_message().await;
        link.report(Event::Sent).await;
        answer(FrameKind::Hello, 0, b"{}").await;
        let mut finished = 0;
        loop {
            let message = link.next_message().await;
            let mut frames = FrameDecoder::default();
            let found = frames
                .lines(&message)
                .find(|line| matches!(line, Line::Frame(_)));
            let Some(Line::Frame(frame)) = found else {
                panic!("the controller sent no frame");
            };
            let (kind, number) = (frame.kind, frame.number);
            let body = frame.into_body(usize::MAX - 1).unwrap();
            let is_task = String::from_utf8_lossy(&body).contains("win_ping");
            let mishap = match is_task {
                true => self.0.lock().unwrap().mishaps.pop_front(),
                false => None,
            };
            let mishap = mishap.unwrap_or(Mishap::None);
            if mishap == Mishap::EndsBeforeItArrives {
                return Ok(Some(1));
            }
            link.report(Event::Sent).await;
            let starts = !matches!(mishap, Mishap::Declines | Mishap::LosesTheRequest);
            if kind == FrameKind::Request && starts {
                self.0.lock().unwrap().runs += usize::from(is_task);
                finished = number;
            }
            match mishap {
                Mishap::Declines => {
                    answer(FrameKind::Reply, number, br#"{"declined": true}"#).await
                }
                Mishap::LosesTheRequest | Mishap::LosesTheReply => link.report(Event::Gap).await,
                Mishap::DiesInTheTask => return Ok(Some(1)),
                Mishap::IsCutInTheTask => {
                    return Err(winvoke_connection::Error::new(Layer::Network, "cut", ""));
                }
                Mishap::FallsSilent => std::future::pending().await,
                _ if finished == number => answer(FrameKind::Reply, number, RESULT).await,
                _ => answer(FrameKind::Unknown, number, b"").await,
            }
        }
    }
}

/// Also gives how often the task ran, and how many workers were started.
async fn run(mishaps: &[Mishap], task: &Task) -> (Result<TaskResult, Error>, usize, usize) {
    let host = FakeHost::default();
    host.0.lock().unwrap().mishaps.extend(mishaps);
    let library = Arc::new(Library::new(SearchPaths::default()));
    let mut session = Session::new(Arc::new(host.clone()), library, SessionOptions::default());
    let outcome = session.run(task).await;
    session.close().await;
    let record = host.0.lock().unwrap();
    (outcome, record.runs, record.workers)
}

#[tokio::test(start_paused = true)]
async fn a_task_is_sent_again_only_while_it_cannot_have_started() {
    use Mishap::*;
    let harmless = [EndsBeforeItArrives, Declines, LosesTheRequest];
    for before in harmless
        .into_iter()
        .flat_map(|one| harmless.map(|two| [one, two]))
    {
        // Once a request was sent, the worker's end no longer shows that it never arrived.
        if before == [LosesTheRequest, EndsBeforeItArrives] {
            continue;
        }
        for last in [
            None,
            LosesTheReply,
            DiesInTheTask,
            IsCutInTheTask,
            FallsSilent,
        ] {
            let mishaps = [before[0], before[1], last];
            let (outcome, runs, workers) = run(&mishaps, &Task::new("win_ping")).await;
            assert_eq!(runs, 1, "{mishaps:?}");
            let replaced = before.iter().filter(|one| **one != LosesTheRequest);
            assert_eq!(workers, 1 + replaced.count(), "{mishaps:?}");
            match last {
                None | LosesTheReply => assert!(outcome.unwrap().changed(), "{mishaps:?}"),
                DiesInTheTask => assert!(outcome.unwrap().failed(), "{mishaps:?}"),
                _ => assert_eq!(outcome.unwrap_err().kind(), ErrorKind::OutcomeUnknown),
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn workers_that_keep_declining_leave_the_host_unreachable() {
    let (outcome, runs, workers) = run(&[Mishap::Declines; 9], &Task::new("win_ping")).await;
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Unreachable);
    assert_eq!((runs, workers), (0, 5));
}

#[tokio::test(start_paused = true)]
async fn a_task_that_times_out_is_not_tried_again() {
    let mut task = Task::new("win_ping");
    task.timeout = Some(Duration::from_secs(3));
    let (outcome, runs, workers) = run(&[Mishap::FallsSilent], &task).await;
    assert_eq!(outcome.unwrap().values()["timedout"]["period"], 3);
    assert_eq!((runs, workers), (1, 1));
}
