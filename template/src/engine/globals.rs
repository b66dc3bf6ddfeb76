//! The names that every template has.

use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::calls::Arguments;
use super::frame::ScopeFrame;
use super::limits::MAX_RANGE;
use super::{Context, add, check_size, object};
use crate::call::{Function, PluginCall};
use crate::value::Object;
use crate::{Dict, Error, List, Map, Result, Value, python};

const FUNCTIONS: [(&str, Function); 8] = [
    ("cycler", cycler),
    ("dict", |call| entries(call).map(Value::from)),
    ("joiner", joiner),
    ("lipsum", lipsum),
    ("namespace", |call| {
        Ok(object(Namespace(Dict::new(entries(call)?))))
    }),
    ("now", now),
    ("range", range),
    ("undef", undef),
];

pub(super) fn find(context: &Context<'_>, name: &str, frame: &Rc<ScopeFrame>) -> Option<Value> {
    Some(match name {
        "omit" => Value::Omit,
        "self" => context.own_blocks(frame),
        "vars" if frame.sees_scope => Value::Scope(context.scope.clone()),
        "lookup" => object(Global::Lookup { always_list: false }),
        "query" | "q" => object(Global::Lookup { always_list: true }),
        _ => {
            let &(name, function) = FUNCTIONS.iter().find(|&&(known, _)| known == name)?;
            object(Global::Function(name, function))
        }
    })
}

#[derive(Debug)]
pub(super) enum Global {
    Function(&'static str, Function),
    Lookup { always_list: bool },
}

impl Object for Global {
    fn type_name(&self) -> &'static str {
        "function"
    }
}

impl Global {
    pub(super) fn call(&self, context: &Context<'_>, arguments: Arguments) -> Result {
        match *self {
            Self::Lookup { always_list } => context.call_lookup(arguments, always_list),
            Self::Function(name, function) => match arguments.first_marker() {
                Some(marker) => Ok(marker),
                None => function(&mut arguments.prepare(context, |value| context.open(value))?)
                    .map_err(|error| error.during("function", name)),
            },
        }
    }
}

fn range(call: &mut PluginCall<'_>) -> Result {
    let numbers = call
        .positional
        .iter()
        .map(Value::need_int)
        .collect::<Result<Vec<_>>>()?;
    let (start, stop, step) = match (&numbers[..], call.named.is_empty()) {
        (&[stop], true) => (0, stop, 1),
        (&[start, stop], true) => (start, stop, 1),
        (&[_, _, 0], true) => return Err(Error::new("its step must not be zero")),
        (&[start, stop, step], true) => (start, stop, step),
        _ => return Err(Error::new("it takes one to three integers")),
    };
    let distance = if (start < stop) == (step > 0) {
        start.abs_diff(stop)
    } else {
        0
    };
    let length = distance.div_ceil(step.unsigned_abs());
    if length > MAX_RANGE as u128 {
        return Err(Error::new("it would have over 2,000,000 items"));
    }
    Ok((0..length as i128)
        .map(|index| start.wrapping_add(index.wrapping_mul(step)))
        .collect())
}

/// The arguments of Python's `dict`.
fn entries(call: &mut PluginCall<'_>) -> Result<Map> {
    let context = call.context;
    let pair = |item: &Value| match &context.open(item)?.iterate()?[..] {
        [key, value] => Ok((context.force(key)?.hashable()?.clone(), value.clone())),
        _ => Err(Error::new("each item must be a pair")),
    };
    let mut entries = match &call.positional[..] {
        [] => Map::new(),
        [Value::Dict(dict)] => Map::clone(&dict.get()),
        [pairs] => pairs.iterate()?.iter().map(pair).collect::<Result<_>>()?,
        _ => return Err(Error::new("it takes at most one positional argument")),
    };
    entries.extend(
        call.named
            .drain(..)
            .map(|(name, value)| (name.into(), value)),
    );
    Ok(entries)
}

#[derive(Debug)]
pub(super) struct Namespace(Dict);

impl Namespace {
    pub(super) fn set(&self, name: &str, value: Value) {
        self.0.update(|entries| entries.insert(name.into(), value));
    }
}

impl Object for Namespace {
    fn type_name(&self) -> &'static str {
        "Namespace"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        self.0.get().get(name).cloned()
    }
}

#[derive(Debug)]
struct Cycler {
    items: List,
    turns: AtomicUsize,
}

fn cycler(call: &mut PluginCall<'_>) -> Result {
    let items = std::mem::take(&mut call.positional);
    call.need([])?;
    if items.is_empty() {
        return Err(Error::new("it needs at least one item"));
    }
    Ok(object(Cycler {
        items: List::new(items),
        turns: AtomicUsize::new(0),
    }))
}

impl Cycler {
    fn item(&self, turn: usize) -> Value {
        let items = self.items.get();
        items[turn % items.len()].clone()
    }
}

impl Object for Cycler {
    fn type_name(&self) -> &'static str {
        "Cycler"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        (name == "current").then(|| self.item(self.turns.load(Ordering::Relaxed)))
    }

    fn call_method(&self, name: &str, call: &mut PluginCall<'_>) -> Option<Result> {
        let result = match name {
            "next" => self.item(self.turns.fetch_add(1, Ordering::Relaxed)),
            "reset" => {
                self.turns.store(0, Ordering::Relaxed);
                Value::None
            }
            _ => return None,
        };
        Some(call.need([]).map(|[]| result))
    }
}

#[derive(Debug)]
struct Joiner(Cycler);

fn joiner(call: &mut PluginCall<'_>) -> Result {
    let [separator] = call.bind(["sep"], 0)?;
    let items = List::new(vec!["".into(), separator.unwrap_or_else(|| ", ".into())]);
    Ok(object(Joiner(Cycler {
        items,
        turns: AtomicUsize::new(0),
    })))
}

impl Object for Joiner {
    fn type_name(&self) -> &'static str {
        "Joiner"
    }

    fn call_method(&self, name: &str, call: &mut PluginCall<'_>) -> Option<Result> {
        (name == "__call__").then(|| {
            call.need([])
                .map(|[]| self.0.item(self.0.turns.swap(1, Ordering::Relaxed)))
        })
    }
}

fn undef(call: &mut PluginCall<'_>) -> Result {
    let [hint] = call.bind(["hint"], 0)?;
    let hint = hint
        .as_ref()
        .and_then(Value::as_str)
        .filter(|hint| !hint.is_empty());
    Ok(Value::undefined(
        hint.unwrap_or("Mandatory variable has not been overridden"),
    ))
}

fn now(call: &mut PluginCall<'_>) -> Result {
    let [utc, format] = call.bind(["utc", "fmt"], 0)?.map(Option::unwrap_or_default);
    add(&call.context.state.effects, 1);
    let moment = python::now(utc.is_true()?);
    if !format.is_true()? {
        return Ok(moment);
    }
    let arguments = Arguments::of(&[format]);
    call.context.call_method(&moment, "strftime", arguments)
}

fn lipsum(call: &mut PluginCall<'_>) -> Result {
    const WORDS: [&str; 19] = [
        "lorem",
        "ipsum",
        "dolor",
        "sit",
        "amet",
        "consectetur",
        "adipiscing",
        "elit",
        "sed",
        "do",
        "eiusmod",
        "tempor",
        "incididunt",
        "ut",
        "labore",
        "et",
        "dolore",
        "magna",
        "aliqua",
    ];
    let [count, html, least, most] = call.bind(["n", "html", "min", "max"], 0)?;
    let size = |value: Option<Value>, default| {
        check_size(
            value
                .map_or(Ok(default), |value| value.need_int())?
                .max(0)
                .unsigned_abs(),
        )
    };
    let (count, least, most) = (size(count, 5)?, size(least, 20)?, size(most, 100)?);
    if least >= most {
        return Err(Error::new("'min' must be less than 'max'"));
    }
    check_size(count as u128 * most as u128 * 12)?;
    add(&call.context.state.effects, 1);
    let paragraphs = (0..count).map(|_| {
        let words = (1..fastrand::usize(least..most)).filter_map(|_| fastrand::choice(WORDS));
        Vec::from_iter(std::iter::once("Lorem").chain(words)).join(" ") + "."
    });
    Ok(match html.map_or(Ok(true), |html| html.is_true())? {
        true => Vec::from_iter(paragraphs.map(|text| format!("<p>{text}</p>")))
            .join("\n")
            .into(),
        false => Vec::from_iter(paragraphs).join("\n\n").into(),
    })
}
