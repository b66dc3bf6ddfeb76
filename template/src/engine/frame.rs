//! The names that a template sets, and where it came from.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;
use winvoke_yaml::Position;

use super::syntax::{Name, NamedBlock, Template};
use crate::{Error, Value};

/// A template at one place in the user's files.
pub(super) struct TemplateSource {
    pub(super) template: Arc<Template>,
    pub(super) origin: Position,
    pub(super) shared: Rc<SharedSource>,
}

/// What a template shares with the files that it loads.
pub(super) struct SharedSource {
    pub(super) search_path: Vec<PathBuf>,
    pub(super) private: bool,
    /// The scope's variables, each fetched once.
    pub(super) variables: RefCell<HashMap<Name, Value>>,
    pub(super) files: RefCell<HashMap<String, (Arc<Template>, Position)>>,
}

impl TemplateSource {
    pub(super) fn locate(&self, error: Error, offset: usize) -> Error {
        error.at_with(|| self.template.position(&self.origin, offset))
    }
}

/// Each block's definitions, from the most derived template to its last ancestor.
pub(super) type Blocks = RefCell<HashMap<Name, Vec<(Arc<NamedBlock>, Rc<TemplateSource>)>>>;

pub(super) struct ScopeFrame {
    pub(super) source: Rc<TemplateSource>,
    pub(super) names: RefCell<IndexMap<Name, Value>>,
    parent: Option<Rc<ScopeFrame>>,
    /// Set on a template's outermost frame.
    blocks: Option<Rc<Blocks>>,
    /// False in a file that was loaded without context.
    pub(super) sees_scope: bool,
}

impl ScopeFrame {
    pub(super) fn outermost(
        source: Rc<TemplateSource>,
        parent: Option<&Rc<Self>>,
        sees_scope: bool,
        blocks: Rc<Blocks>,
    ) -> Rc<Self> {
        for block in &source.template.blocks {
            let mut blocks = blocks.borrow_mut();
            let definitions = blocks.entry(Arc::clone(&block.name)).or_default();
            definitions.push((Arc::clone(block), Rc::clone(&source)));
        }
        Rc::new(Self {
            source,
            names: RefCell::default(),
            parent: parent.cloned(),
            blocks: Some(blocks),
            sees_scope,
        })
    }

    pub(super) fn child(self: &Rc<Self>) -> Rc<Self> {
        self.child_in(&self.source)
    }

    pub(super) fn child_in(self: &Rc<Self>, source: &Rc<TemplateSource>) -> Rc<Self> {
        Rc::new(Self {
            source: Rc::clone(source),
            names: RefCell::default(),
            parent: Some(Rc::clone(self)),
            blocks: None,
            sees_scope: self.sees_scope,
        })
    }

    /// The template's outermost frame, and its blocks.
    pub(super) fn top(self: &Rc<Self>) -> (&Rc<Self>, Rc<Blocks>) {
        match (&self.blocks, &self.parent) {
            (None, Some(parent)) => parent.top(),
            (blocks, _) => (self, blocks.clone().unwrap_or_default()),
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<Value> {
        std::iter::successors(Some(self), |frame| frame.parent.as_deref())
            .find_map(|frame| frame.names.borrow().get(name).cloned())
    }

    pub(super) fn set(&self, name: impl Into<Name>, value: Value) {
        self.names.borrow_mut().insert(name.into(), value);
    }
}
