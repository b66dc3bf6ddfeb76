//! A line on the terminal for each host whose task reports progress.

use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use winvoke_executor::Progress;

const STEP: &str = "{prefix}: {wide_msg} {elapsed}";
const TRANSFER: &str = "{prefix}: {wide_msg} [{bar:20}] {bytes}/{total_bytes} {bytes_per_sec}";
const TICK: Duration = Duration::from_millis(500);
/// No terminal shows more.
const LONGEST_TEXT: usize = 300;

/// Draws on stderr, unless that is no terminal or a dumb one.
static LINES: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Takes the lines off the screen while `print` runs.
pub(super) fn suspend<T>(print: impl FnOnce() -> T) -> T {
    LINES.suspend(print)
}

/// A host's line, which goes when this is dropped.
pub(super) struct ProgressLine(ProgressBar);

impl ProgressLine {
    pub(super) fn new(host: &str) -> Self {
        let bar = LINES.add(ProgressBar::no_length().with_prefix(printable(host)));
        bar.set_style(style(STEP));
        if !LINES.is_hidden() {
            bar.enable_steady_tick(TICK);
        }
        Self(bar)
    }

    pub(super) fn show(&self, progress: &Progress) {
        let bar = &self.0;
        if let Some((done, total)) = progress.bytes {
            bar.update(|state| {
                state.set_len(total);
                state.set_pos(done);
            });
        }
        bar.set_style(style(progress.bytes.map_or(STEP, |_| TRANSFER)));
        bar.set_message(printable(&progress.activity));
        // A bar that ticks by itself would show this only at its next tick.
        bar.force_draw();
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.0.finish_and_clear();
        LINES.remove(&self.0);
    }
}

fn style(template: &str) -> ProgressStyle {
    let style = ProgressStyle::with_template(template).expect("the templates are constants");
    style.progress_chars("=> ")
}

fn printable(text: &str) -> String {
    let characters = text.chars().take(LONGEST_TEXT);
    characters
        .map(|one| if one.is_control() { ' ' } else { one })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hosts_text_is_cleaned() {
        let line = ProgressLine(ProgressBar::hidden());
        line.show(&Progress::new("a\x1b[2J\u{9b}\r\nb"));
        assert_eq!(line.0.message(), "a [2J   b");
    }
}
