//! One host's place in a play, as a stack, so that deep nesting needs no recursion.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::sync::Arc;

use super::handlers::Handlers;
use crate::model::{Block, PlayStep, PlayTask, Role};

const BODY: usize = 0;
const RESCUE: usize = 1;
const ALWAYS: usize = 2;

/// Included steps, with their rank among all that one task included on any host.
pub(super) type Inclusions = VecDeque<(usize, Arc<[PlayStep]>)>;

/// The lesser of two comes first in the play.
pub(super) type Place = Vec<(usize, usize)>;

enum SectionKind {
    Steps { queued: Inclusions },
    Block(Arc<Block>),
    Role { role: Arc<Role>, has_run: bool },
    Handlers,
}

struct CursorFrame {
    kind: SectionKind,
    steps: Arc<[PlayStep]>,
    /// Orders the frames that can stand in the same place: a block's parts, or inclusions.
    rank: usize,
    /// It stays on a step until the frames above it are done.
    index: usize,
    /// A failure that goes on outwards once this frame is done.
    is_failing: bool,
}

#[derive(Default)]
pub(super) struct Cursor {
    frames: Vec<CursorFrame>,
    completed_roles: HashSet<String>,
    /// Indexes of handlers.
    pub(super) due: BTreeSet<usize>,
    /// A failure got past every block.
    pub(super) has_failed: bool,
    /// A failure passes every `rescue`, and runs only `always`.
    pub(super) is_beyond_rescue: bool,
    forces_handlers: bool,
}

impl Cursor {
    pub(super) fn new(steps: Arc<[PlayStep]>, forces_handlers: bool) -> Self {
        let mut cursor = Self {
            forces_handlers,
            ..Self::default()
        };
        cursor.include([(0, steps)].into());
        cursor
    }

    pub(super) fn is_done(&self) -> bool {
        self.frames.is_empty()
    }

    /// Whether it is in an `always`, or in forced handlers, with a failure that nothing will rescue.
    pub(super) fn is_doomed(&self) -> bool {
        let mut outer = self.frames.iter().take_while(|frame| !frame.rescues());
        outer.any(|frame| frame.is_failing)
    }

    pub(super) fn would_be_rescued(&self) -> bool {
        !self.is_beyond_rescue && self.frames.iter().any(CursorFrame::rescues)
    }

    pub(super) fn place(&self) -> Place {
        let frames = self.frames.iter();
        frames.map(|frame| (frame.rank, frame.index)).collect()
    }

    /// The task that it stands on, or else it makes one move. Single moves keep hosts in lockstep
    /// at the end of a block, where a fatal error on another host can still send them to `rescue`.
    pub(super) fn task_or_move(&mut self, handlers: &Handlers) -> Option<Arc<PlayTask>> {
        let frame = self.frames.last_mut()?;
        if matches!(frame.kind, SectionKind::Handlers) {
            match self.due.range(frame.index..).next().copied() {
                Some(index) if index == frame.index => return Some(handlers.get(index)),
                Some(index) => frame.index = index,
                None => self.leave(),
            }
            return None;
        }
        match frame.steps.get(frame.index).cloned() {
            Some(PlayStep::Task(task)) => return Some(task),
            Some(PlayStep::Block(block)) => {
                let body = Arc::clone(&block.body);
                self.enter(SectionKind::Block(block), BODY, body);
            }
            Some(PlayStep::Role(role, steps)) => {
                if role.allow_duplicates || !self.completed_roles.contains(&role.identity) {
                    let has_run = false;
                    self.enter(SectionKind::Role { role, has_run }, 0, steps);
                } else {
                    self.pass();
                }
            }
            None if frame.begin_next_part() => {}
            None => self.leave(),
        }
        None
    }

    /// Goes past the current step.
    pub(super) fn pass(&mut self) {
        if let Some(frame) = self.frames.last_mut() {
            frame.index += 1;
        }
    }

    /// If the current task is a handler, it is no longer due.
    pub(super) fn begin_task(&mut self) {
        if let Some(frame) = self.frames.last()
            && matches!(frame.kind, SectionKind::Handlers)
        {
            self.due.remove(&frame.index);
        }
    }

    /// A role in which every task was skipped does not count as completed.
    pub(super) fn note_task_ran(&mut self) {
        for frame in self.frames.iter_mut().rev() {
            if let SectionKind::Role { has_run, .. } = &mut frame.kind {
                *has_run = true;
                return;
            }
        }
    }

    /// Runs these in place of the current task.
    pub(super) fn include(&mut self, mut queued: Inclusions) {
        match queued.pop_front() {
            Some((rank, steps)) => self.enter(SectionKind::Steps { queued }, rank, steps),
            None => self.pass(),
        }
    }

    pub(super) fn flush_handlers(&mut self) {
        self.enter(SectionKind::Handlers, 0, Arc::new([]));
    }

    /// Goes to the nearest `rescue` or `always`, or ends.
    pub(super) fn fail(&mut self) {
        while let Some(frame) = self.frames.last_mut() {
            match &frame.kind {
                SectionKind::Block(block) if frame.rescues() && !self.is_beyond_rescue => {
                    return frame.begin(RESCUE, Arc::clone(&block.rescue));
                }
                SectionKind::Block(block) if frame.rank != ALWAYS && !block.always.is_empty() => {
                    frame.is_failing = true;
                    return frame.begin(ALWAYS, Arc::clone(&block.always));
                }
                SectionKind::Handlers if self.forces_handlers => {
                    frame.is_failing = true;
                    return self.pass();
                }
                _ => drop(self.frames.pop()),
            }
        }
        self.has_failed = true;
    }

    /// Takes back a failure. In an `always`, the host then goes on after the block.
    pub(super) fn forgive(&mut self) {
        (self.has_failed, self.is_beyond_rescue) = (false, false);
        for frame in &mut self.frames {
            frame.is_failing = false;
        }
    }

    pub(super) fn end(&mut self) {
        self.frames.clear();
    }

    /// False outside a role.
    pub(super) fn end_role(&mut self) -> bool {
        let is_role = |frame: &CursorFrame| matches!(frame.kind, SectionKind::Role { .. });
        let Some(depth) = self.frames.iter().rposition(is_role) else {
            return false;
        };
        let is_failing = self.frames.drain(depth + 1..).any(|frame| frame.is_failing);
        let frame = &mut self.frames[depth];
        frame.is_failing = is_failing;
        frame.index = frame.steps.len();
        true
    }

    fn enter(&mut self, kind: SectionKind, rank: usize, steps: Arc<[PlayStep]>) {
        self.frames.push(CursorFrame {
            kind,
            steps,
            rank,
            index: 0,
            is_failing: false,
        });
    }

    fn leave(&mut self) {
        let Some(frame) = self.frames.pop() else {
            return;
        };
        if frame.is_failing {
            return self.fail();
        }
        if let SectionKind::Role { role, has_run } = frame.kind
            && has_run
        {
            self.completed_roles.insert(role.identity.clone());
        }
        self.pass();
    }
}

impl CursorFrame {
    fn rescues(&self) -> bool {
        matches!(&self.kind, SectionKind::Block(block) if self.rank == BODY && !block.rescue.is_empty())
    }

    fn begin(&mut self, rank: usize, steps: Arc<[PlayStep]>) {
        (self.rank, self.steps, self.index) = (rank, steps, 0);
    }

    fn begin_next_part(&mut self) -> bool {
        let next = match &mut self.kind {
            SectionKind::Steps { queued } => queued.pop_front(),
            SectionKind::Block(block) if self.rank != ALWAYS => {
                Some((ALWAYS, Arc::clone(&block.always)))
            }
            _ => None,
        };
        next.map(|(rank, steps)| self.begin(rank, steps)).is_some()
    }
}
