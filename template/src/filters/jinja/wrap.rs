//! `wordwrap`, which breaks lines where Python's `textwrap` does.

use std::collections::VecDeque;

use super::layout::lines;
use super::{at_least, flag, given, is_space, join_checked};
use crate::call::PluginCall;
use crate::{Result, Value};

struct LineWrapper {
    width: usize,
    split_words: bool,
    at_hyphens: bool,
}

pub(super) fn wordwrap(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let names = [
        "width",
        "break_long_words",
        "wrapstring",
        "break_on_hyphens",
    ];
    let [width, split_words, separator, at_hyphens] = call.bind(names, 0)?;
    let wrapper = LineWrapper {
        width: at_least(&width.unwrap_or(79.into()), 1, "width")?,
        split_words: flag(split_words, true)?,
        at_hyphens: flag(at_hyphens, true)?,
    };
    let separator = given(separator).unwrap_or_else(|| call.context.newline().into());
    let paragraphs = lines(input.need_str()?, false, call)?;
    let wrapped = Vec::from_iter(paragraphs.iter().flat_map(|text| wrapper.wrap(text)));
    Ok(join_checked(&wrapped, separator.need_str()?)?.into())
}

impl LineWrapper {
    /// At least one line.
    fn wrap(&self, paragraph: &str) -> Vec<String> {
        let text = Vec::from_iter(paragraph.chars());
        let mut waiting = self.pieces(&text);
        let mut lines = Vec::new();
        let is_blank = |piece: &mut &[char]| piece.iter().copied().all(is_space);
        while !waiting.is_empty() {
            if !lines.is_empty() && waiting.front_mut().is_some_and(is_blank) {
                waiting.pop_front();
            }
            let mut line = self.fill(&mut waiting);
            line.pop_if(is_blank);
            if !line.is_empty() {
                lines.push(String::from_iter(line.concat()));
            }
        }
        lines.resize(lines.len().max(1), String::new());
        lines
    }

    /// Takes the pieces of one line.
    fn fill<'a>(&self, waiting: &mut VecDeque<&'a [char]>) -> Vec<&'a [char]> {
        let (mut line, mut room) = (Vec::new(), self.width);
        while let Some(piece) = waiting.pop_front() {
            if piece.len() <= room {
                room -= piece.len();
                line.push(piece);
                continue;
            }
            if piece.len() > self.width && self.split_words {
                let hyphen = piece[..room].iter().rposition(|&one| one == '-');
                let hyphen = hyphen
                    .filter(|&at| self.at_hyphens && piece[..at].iter().any(|&one| one != '-'));
                let (head, tail) = piece.split_at(hyphen.map_or(room, |at| at + 1));
                line.push(head);
                waiting.push_front(tail);
            } else if line.is_empty() {
                line.push(piece);
            } else {
                waiting.push_front(piece);
            }
            break;
        }
        line
    }

    /// Words, their hyphenated parts, dashes and runs of spaces.
    fn pieces<'a>(&self, text: &'a [char]) -> VecDeque<&'a [char]> {
        let gap = |one: &char| matches!(one, ' ' | '\t');
        let mut pieces = VecDeque::new();
        for run in text.chunk_by(|before, after| gap(before) == gap(after)) {
            let mut start = 0;
            for end in 1..=run.len() {
                if end == run.len() || self.at_hyphens && may_break(&run[..end], &run[end..]) {
                    pieces.push_back(&run[start..end]);
                    start = end;
                }
            }
        }
        pieces
    }
}

/// After a hyphen between parts of two letters or more, and on both sides of a dash (`--`).
fn may_break(before: &[char], after: &[char]) -> bool {
    let word = |one: &char| one.is_alphanumeric() || *one == '_';
    let letter = |one: &char| word(one) && !one.is_numeric();
    let ends_word = |one: &char| word(one) || "!\"'&.,?".contains(*one);
    let solid = |one: &&char| **one != '-';
    match (before, after) {
        ([.., last], ['-', '-', ..]) => {
            ends_word(last) && after.iter().find(solid).is_some_and(word)
        }
        ([.., '-', '-'], [next, ..]) => {
            word(next) && before.iter().rfind(solid).is_some_and(ends_word)
        }
        (
            [.., first, '-', second, '-'] | [.., first, second, '-'],
            [third, '-', fourth, ..] | [third, fourth, ..],
        ) => [first, second, third, fourth].into_iter().all(letter),
        _ => false,
    }
}
