//! The replacement template of `re.sub`.

use super::Pattern;
use super::escapes::EscapeReader;
use crate::Result;
use crate::engine::check_size;

enum Piece {
    Text(char),
    Group(usize),
}

pub(crate) struct Replacement<'a> {
    pattern: &'a Pattern,
    pieces: Vec<Piece>,
}

impl<'a> Replacement<'a> {
    pub(crate) fn new(pattern: &'a Pattern, template: &str) -> Result<Self> {
        let mut reader = EscapeReader::new(template, "replacement");
        let mut pieces = Vec::new();
        while let Some(one) = reader.take() {
            if one != '\\' {
                pieces.push(Piece::Text(one));
                continue;
            }
            let group = if reader.skip("g<") {
                let name = reader.until('>')?;
                pattern
                    .group_named(name)
                    .or(name.parse().ok().filter(|_| !name.starts_with('+')))
            } else if let Some(number) = reader.group_number() {
                Some(number)
            } else {
                // Before any other punctuation, the backslash stays.
                let stays = reader
                    .rest
                    .starts_with(|one: char| !one.is_ascii_alphanumeric() && one != '\\');
                pieces.push(Piece::Text(if stays { one } else { reader.escaped()? }));
                continue;
            };
            let group = group.filter(|&group| group <= pattern.groups());
            pieces.push(Piece::Group(
                group.ok_or_else(|| reader.error("no such group"))?,
            ));
        }
        Ok(Self { pattern, pieces })
    }

    /// `re.subn`: the new text, and how many matches were replaced.
    pub(crate) fn apply(&self, text: &str, most: usize) -> Result<(String, usize)> {
        let (mut out, mut done, mut count) = (String::new(), 0, 0);
        for found in self.pattern.find_all(text).take(most) {
            let found = found?;
            let all = found.get(0).map_or(done..done, |all| all.range());
            out.push_str(&text[done..all.start]);
            for piece in &self.pieces {
                match piece {
                    Piece::Text(one) => out.push(*one),
                    Piece::Group(group) => out.extend(found.get(*group).map(|part| part.as_str())),
                }
                check_size(out.len() as u128)?;
            }
            done = all.end;
            count += 1;
        }
        Ok((out + &text[done..], count))
    }
}
