//! One request and its reply, over a link that can lose bytes.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};
use winvoke_connection::Event;

use super::frame::{self, BODY_LIMIT, Frame, FrameKind, Line};
use super::{Worker, aside};

/// A worker answers within ten seconds, so a longer silence means that something was lost.
const EXPECTED_SILENCE: Duration = Duration::from_secs(15);
/// The first wait for an answer on a link that has just lost bytes. It doubles from there.
const FIRST_PROBE_WAIT: Duration = Duration::from_millis(100);
/// Keeps a host that says "running" at once from making us spin.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// An abandoned request lives for the operation timeout, which is 20 s by default.
const WARY_FOR: Duration = Duration::from_secs(30);
/// How much longer than after a loss an answer is waited for during that time.
const WARY_FACTOR: u32 = 10;
const MAX_RESENDS: u32 = 32;
/// The slowest link that counts as alive while a frame is on its way.
const SLOWEST_BYTES_PER_SECOND: f64 = 4096.0;
/// Leaves room for the largest reply to be sent several times.
const OUTPUT_LIMIT: usize = 6 * BODY_LIMIT;

/// Why no reply came.
#[derive(Debug)]
pub(crate) enum Lost {
    /// The worker ended before the request could reach it.
    Undelivered,
    Died {
        code: Option<i32>,
        transcript: String,
    },
    Connection(winvoke_connection::Error),
    Silent(Duration),
    Misbehaved(&'static str),
}

impl Lost {
    pub(super) const TOO_LARGE: Self = Self::Misbehaved("its reply is larger than 128 MiB");
}

struct Exchange {
    number: u32,
    request: Vec<u8>,
    silence_limit: Duration,
    /// Messages that the transport has not yet reported as sent.
    unsent: usize,
    maybe_delivered: bool,
    resends: u32,
    /// The request is on its way again, so an `Unknown` can only answer an earlier question.
    resending: bool,
    received: usize,
    probe_wait: Duration,
    /// The next question, unless an answer comes first.
    next: (Instant, FrameKind),
    give_up: Instant,
}

impl Worker {
    pub(super) async fn exchange(
        &mut self,
        body: Vec<u8>,
        silence_limit: Duration,
    ) -> Result<Frame, Lost> {
        self.idle = false;
        self.transcript.clear();
        self.last_number += 1;
        let number = self.last_number;
        tracing::debug!("request {number} to the worker: {} bytes", body.len());
        let request = aside(body.len(), move || {
            frame::encode(FrameKind::Request, number, &body)
        })
        .await;
        let now = Instant::now();
        let mut exchange = Exchange {
            number,
            request,
            silence_limit,
            unsent: 0,
            maybe_delivered: false,
            resends: 0,
            resending: false,
            received: 0,
            probe_wait: FIRST_PROBE_WAIT,
            next: (now, FrameKind::Probe),
            give_up: now,
        };
        self.send_request(&mut exchange);
        loop {
            tokio::select! {
                biased;
                () = sleep_until(exchange.give_up) => return Err(Lost::Silent(silence_limit)),
                event = self.process.receive() => {
                    let event = event.map_err(|error| {
                        if exchange.maybe_delivered { Lost::Connection(error) } else { Lost::Undelivered }
                    })?;
                    if let Some(reply) = self.on_event(&mut exchange, event).await? {
                        self.unsent += exchange.unsent;
                        return Ok(reply);
                    }
                }
                () = sleep_until(exchange.next.0), if exchange.unsent == 0 => {
                    self.process.send(frame::encode(exchange.next.1, exchange.number, &[]));
                    exchange.unsent += 1;
                    exchange.next.1 = FrameKind::Probe;
                }
            }
        }
    }

    pub(crate) fn lost_bytes_since(&self, time: Instant) -> bool {
        self.wary_until > time + WARY_FOR
    }

    fn send_request(&self, exchange: &mut Exchange) {
        self.process.send(exchange.request.clone());
        exchange.unsent += 1;
        exchange.next.1 = FrameKind::Probe;
        exchange.give_up =
            Instant::now() + exchange.silence_limit + transfer_time(exchange.request.len());
    }

    async fn on_event(
        &mut self,
        exchange: &mut Exchange,
        event: Event,
    ) -> Result<Option<Frame>, Lost> {
        let now = Instant::now();
        match event {
            // A reply can overtake the report that its request was sent.
            Event::Sent if self.unsent > 0 => self.unsent -= 1,
            Event::Sent => {
                exchange.unsent = exchange.unsent.saturating_sub(1);
                exchange.maybe_delivered = true;
                if exchange.unsent == 0 {
                    exchange.resending = false;
                    // The allowance for a slow upload has served its purpose.
                    exchange.give_up = exchange.give_up.min(now + exchange.silence_limit);
                }
                if exchange.next.1 == FrameKind::Probe {
                    exchange.next.0 = now + self.patience(exchange);
                }
                if self.shaken || now < self.wary_until {
                    exchange.probe_wait = (exchange.probe_wait * 2).min(EXPECTED_SILENCE);
                }
            }
            Event::Gap => {
                self.shaken = true;
                exchange.next = (now + exchange.probe_wait / 8, FrameKind::Probe);
            }
            Event::Worn => self.worn = true,
            Event::Stderr(bytes) => {
                exchange.count(&bytes)?;
                self.note(&bytes);
            }
            Event::Stdout(bytes) => return self.on_output(exchange, bytes).await,
            Event::Exited(code) if exchange.maybe_delivered => {
                return Err(Lost::Died {
                    code,
                    transcript: self.transcript(),
                });
            }
            Event::Exited(_) => return Err(Lost::Undelivered),
            _ => {}
        }
        Ok(None)
    }

    async fn decode(&mut self, bytes: Vec<u8>) -> Vec<Line> {
        let mut decoder = std::mem::take(&mut self.decoder);
        let lines;
        (self.decoder, lines) = aside(decoder.pending() + bytes.len(), move || {
            let lines = decoder
                .lines(&bytes)
                .filter(|line| !matches!(line, Line::Junk(_)));
            let lines = lines.collect();
            (decoder, lines)
        })
        .await;
        lines
    }

    async fn on_output(
        &mut self,
        exchange: &mut Exchange,
        bytes: Vec<u8>,
    ) -> Result<Option<Frame>, Lost> {
        exchange.count(&bytes)?;
        let earned = transfer_time(bytes.len());
        let lines = self.decode(bytes).await;
        let now = Instant::now();
        let mut unknown = false;
        for line in lines {
            match line {
                Line::TooLarge => return Err(Lost::TOO_LARGE),
                Line::Damaged => {
                    self.shaken = true;
                    exchange.next = (now + exchange.probe_wait / 8, FrameKind::Probe);
                }
                Line::Frame(frame) if frame.number == exchange.number => match frame.kind {
                    FrameKind::Reply => {
                        if std::mem::take(&mut self.shaken) {
                            self.wary_until = now + WARY_FOR;
                        }
                        return Ok(Some(frame));
                    }
                    FrameKind::Running => {
                        exchange.maybe_delivered = true;
                        exchange.give_up = now + exchange.silence_limit;
                        exchange.next = (now + POLL_INTERVAL, FrameKind::Poll);
                    }
                    FrameKind::Unknown => unknown = !exchange.resending,
                    _ => {}
                },
                Line::Frame(_) | Line::Junk(_) => {}
            }
        }
        if unknown {
            exchange.resends += 1;
            exchange.resending = true;
            if exchange.resends > MAX_RESENDS {
                return Err(Lost::Misbehaved(
                    "the request was damaged each time that it was sent",
                ));
            }
            self.send_request(exchange);
        } else if self.decoder.in_frame() {
            exchange.give_up = (exchange.give_up + earned).min(now + exchange.silence_limit);
            exchange.next = (now + self.patience(exchange), FrameKind::Probe);
        }
        Ok(None)
    }

    fn patience(&self, exchange: &Exchange) -> Duration {
        if self.shaken {
            exchange.probe_wait
        } else if Instant::now() < self.wary_until {
            (exchange.probe_wait * WARY_FACTOR).min(EXPECTED_SILENCE)
        } else {
            EXPECTED_SILENCE
        }
        .min(exchange.silence_limit / 3)
    }
}

impl Exchange {
    fn count(&mut self, bytes: &[u8]) -> Result<(), Lost> {
        self.received += bytes.len();
        if self.received > OUTPUT_LIMIT {
            return Err(Lost::Misbehaved("it wrote output without end"));
        }
        Ok(())
    }
}

fn transfer_time(bytes: usize) -> Duration {
    Duration::from_secs_f64(bytes as f64 / SLOWEST_BYTES_PER_SECOND)
}
