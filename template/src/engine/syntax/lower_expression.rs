//! Expressions, from minijinja's tree to ours.

use minijinja::machinery::ast;
use minijinja::value::ValueKind;

use super::lower::{Lowering, name};
use super::{
    Argument, Expression, ExpressionKind, Mode, Name, Parsed, SyntaxOptions, syntax_error,
};
use crate::engine::limits::{MAX_CHAIN, with_stack};
use crate::engine::plugins;
use crate::{Result, Value};

/// Of those that an error would name.
const LONGEST_KEY: usize = 100;

const MUTATING_METHODS: [&str; 11] = [
    "append",
    "clear",
    "extend",
    "insert",
    "pop",
    "popitem",
    "remove",
    "reverse",
    "setdefault",
    "sort",
    "update",
];

/// The attributes of `loop` that say nothing about later items.
const BACKWARD_LOOKING: [&str; 8] = [
    "index", "index0", "first", "previtem", "cycle", "changed", "depth", "depth0",
];

impl Lowering<'_> {
    pub(super) fn expression(&mut self, expression: &ast::Expr<'_>) -> Parsed<Expression> {
        let offset = self.offset(expression.span());
        self.depth += 1;
        if self.depth > MAX_CHAIN {
            return Err(syntax_error(offset, "the expression is too long"));
        }
        let kind = Box::new(with_stack(|| self.kind(expression, offset))?);
        self.depth -= 1;
        Ok(Expression { offset, kind })
    }

    pub(super) fn optional_expression(
        &mut self,
        expression: &Option<ast::Expr<'_>>,
    ) -> Parsed<Option<Expression>> {
        expression
            .as_ref()
            .map(|one| self.expression(one))
            .transpose()
    }

    fn expressions(&mut self, items: &[ast::Expr<'_>]) -> Parsed<Vec<Expression>> {
        items.iter().map(|item| self.expression(item)).collect()
    }

    fn kind(&mut self, expression: &ast::Expr<'_>, offset: usize) -> Parsed<ExpressionKind> {
        use ast::Expr;
        Ok(match expression {
            Expr::Const(constant) => self.constant(&constant.value, offset)?,
            Expr::Var(variable) => self.variable(name(variable.id)),
            Expr::List(list) => ExpressionKind::List(self.expressions(&list.items)?),
            Expr::Tuple(tuple) => ExpressionKind::Tuple(self.expressions(&tuple.items)?),
            Expr::Map(map) => {
                let keys = self.expressions(&map.keys)?;
                ExpressionKind::Dict(
                    keys.into_iter()
                        .zip(self.expressions(&map.values)?)
                        .collect(),
                )
            }
            Expr::GetAttr(access) => {
                let owner = self.expression(&access.expr)?;
                if matches!(&*owner.kind, ExpressionKind::Variable(name) if &**name == "loop")
                    && BACKWARD_LOOKING.contains(&access.name)
                {
                    self.uses.later_items -= 1;
                }
                self.template.mutates |= MUTATING_METHODS.contains(&access.name);
                ExpressionKind::Attribute(owner, (*name(access.name)).into())
            }
            Expr::GetItem(access) => ExpressionKind::Item(
                self.expression(&access.expr)?,
                self.expression(&access.subscript_expr)?,
            ),
            Expr::Slice(slice) => ExpressionKind::Slice(
                self.expression(&slice.expr)?,
                [
                    self.optional_expression(&slice.start)?,
                    self.optional_expression(&slice.stop)?,
                    self.optional_expression(&slice.step)?,
                ],
            ),
            Expr::UnaryOp(unary) => {
                let operand = self.expression(&unary.expr)?;
                match unary.op {
                    ast::UnaryOpKind::Not => ExpressionKind::Not(operand),
                    ast::UnaryOpKind::Neg if self.template.source[offset..].starts_with('+') => {
                        ExpressionKind::Positive(operand)
                    }
                    ast::UnaryOpKind::Neg => ExpressionKind::Negative(operand),
                }
            }
            Expr::BinOp(binary) => self.binary(binary)?,
            Expr::Compare(chain) => self.comparisons(chain)?,
            Expr::IfExpr(choice) => {
                let optional = std::mem::replace(&mut self.optional, true);
                let kind = ExpressionKind::Choice(
                    self.expression(&choice.test_expr)?,
                    self.expression(&choice.true_expr)?,
                    self.optional_expression(&choice.false_expr)?,
                );
                self.optional = optional;
                kind
            }
            Expr::Filter(filter) => {
                let input = self
                    .optional_expression(&filter.expr)?
                    .unwrap_or_else(|| Expression {
                        offset,
                        kind: Box::new(ExpressionKind::Captured),
                    });
                let name = self.plugin(filter.name, offset, plugins::find_filter);
                let arguments = self.arguments(&filter.args)?;
                self.plugin_in_argument(&name, &arguments);
                ExpressionKind::Filter(name, input, arguments)
            }
            Expr::Test(test) => {
                let input = self.expression(&test.expr)?;
                let name = self.plugin(test.name, offset, plugins::find_test);
                ExpressionKind::Test(name, input, self.arguments(&test.args)?)
            }
            Expr::Call(call) => self.call(call)?,
        })
    }

    fn constant(&mut self, value: &minijinja::Value, offset: usize) -> Parsed<ExpressionKind> {
        let too_large = || syntax_error(offset, "the integer is beyond 128 bits");
        let mut kind = ExpressionKind::Constant(match value.kind() {
            ValueKind::Bool => Value::Bool(value.is_true()),
            ValueKind::Number if value.is_integer() => {
                Value::Int(value.to_string().parse().map_err(|_| too_large())?)
            }
            ValueKind::Number => f64::try_from(value.clone()).ok().into(),
            _ => {
                let index = value.as_str().and_then(|index| index.parse::<usize>().ok());
                index.map(|index| &*self.bridged.strings[index]).into()
            }
        });
        match &kind {
            ExpressionKind::Constant(Value::Str(text)) if text.len() <= LONGEST_KEY => {
                self.template
                    .words
                    .extend(text.split('.').chain([&**text]).map(Into::into));
            }
            ExpressionKind::Constant(Value::Int(number)) => self
                .template
                .words
                .extend([number, &-number].map(i128::to_string)),
            _ => {}
        }
        if self.template.options.mode == Mode::Condition {
            embed(&mut kind);
        }
        Ok(kind)
    }

    fn variable(&mut self, name: Name) -> ExpressionKind {
        match &*name {
            "loop" => self.uses.later_items += 1,
            "varargs" => self.uses.varargs += 1,
            "kwargs" => self.uses.kwargs += 1,
            "caller" => self.uses.caller += 1,
            _ => {}
        }
        ExpressionKind::Variable(name)
    }

    fn binary(&mut self, binary: &ast::BinOp<'_>) -> Parsed<ExpressionKind> {
        use ast::BinOpKind as Operator;
        let (left, right) = (
            self.expression(&binary.left)?,
            self.expression(&binary.right)?,
        );
        Ok(match binary.op {
            Operator::ScAnd => ExpressionKind::And(left, right),
            Operator::ScOr => ExpressionKind::Or(left, right),
            Operator::Concat => ExpressionKind::Concat(left, right),
            Operator::Add => ExpressionKind::Arithmetic(left, "+", right),
            Operator::Sub => ExpressionKind::Arithmetic(left, "-", right),
            Operator::Mul => ExpressionKind::Arithmetic(left, "*", right),
            Operator::Div => ExpressionKind::Arithmetic(left, "/", right),
            Operator::FloorDiv => ExpressionKind::Arithmetic(left, "//", right),
            Operator::Rem => ExpressionKind::Arithmetic(left, "%", right),
            Operator::Pow => ExpressionKind::Arithmetic(left, "**", right),
            Operator::Eq => ExpressionKind::Compare(left, vec![("==", right)]),
            Operator::Ne => ExpressionKind::Compare(left, vec![("!=", right)]),
            Operator::Lt => ExpressionKind::Compare(left, vec![("<", right)]),
            Operator::Lte => ExpressionKind::Compare(left, vec![("<=", right)]),
            Operator::Gt => ExpressionKind::Compare(left, vec![(">", right)]),
            Operator::Gte => ExpressionKind::Compare(left, vec![(">=", right)]),
            Operator::In => ExpressionKind::Compare(left, vec![("in", right)]),
        })
    }

    fn comparisons(&mut self, chain: &ast::Compare<'_>) -> Parsed<ExpressionKind> {
        use ast::CompareOpKind as Operator;
        let first = self.expression(&chain.expr)?;
        let links = chain.ops.iter().map(|link| {
            let operator = match link.op {
                Operator::Eq => "==",
                Operator::Ne => "!=",
                Operator::Lt => "<",
                Operator::Lte => "<=",
                Operator::Gt => ">",
                Operator::Gte => ">=",
                Operator::In => "in",
                Operator::NotIn => "not in",
            };
            Ok((operator, self.expression(&link.expr)?))
        });
        Ok(ExpressionKind::Compare(
            first,
            links.collect::<Parsed<_>>()?,
        ))
    }

    /// As in Jinja, an unknown name fails at once unless it is under a condition. A name from a
    /// collection never does, since Ansible may well know it.
    fn plugin<T>(&mut self, written: &str, offset: usize, find: fn(&str) -> Result<T>) -> Name {
        let name = name(written);
        if let Err(error) = find(&name) {
            if !self.optional && !name.contains('.') {
                self.template
                    .fault
                    .get_or_insert_with(|| (offset, error.clone()));
            }
            self.template.unknown.push((offset, error));
        }
        name
    }

    /// `map` and `select` are told a filter or a test by its name.
    fn plugin_in_argument(&mut self, filter: &str, arguments: &[Argument]) {
        let (index, check): (_, fn(&str) -> Result<()>) =
            match winvoke_conventions::names::core(filter) {
                "map" => (0, |name| plugins::find_filter(name).map(drop)),
                "select" | "reject" => (0, |name| plugins::find_test(name).map(drop)),
                "selectattr" | "rejectattr" => (1, |name| plugins::find_test(name).map(drop)),
                _ => return,
            };
        if let Some(Argument::Positional(named)) = arguments.get(index)
            && let ExpressionKind::Constant(Value::Str(name)) = &*named.kind
            && let Err(error) = check(name)
        {
            self.template.unknown.push((named.offset, error));
        }
    }

    pub(super) fn call(&mut self, call: &ast::Call<'_>) -> Parsed<ExpressionKind> {
        let function = self.expression(&call.expr)?;
        let mut arguments = self.arguments(&call.args)?;
        match &*function.kind {
            ExpressionKind::Variable(name) if matches!(&**name, "lookup" | "query" | "q") => {
                if let Some(Argument::Positional(first)) = arguments.first()
                    && let ExpressionKind::Constant(Value::Str(lookup)) = &*first.kind
                    && let Err(error) = plugins::find_lookup(lookup)
                {
                    self.template.unknown.push((first.offset, error));
                }
                for argument in &mut arguments {
                    if let Argument::Positional(value) | Argument::Named(_, value) = argument {
                        embed(&mut value.kind);
                    }
                }
            }
            ExpressionKind::Attribute(..) => {}
            // As in `items['append'](1)`, or a method that was given a name.
            ExpressionKind::Variable(name) if matches!(&**name, "range" | "dict" | "now") => {}
            _ => self.template.mutates = true,
        }
        Ok(ExpressionKind::Call(function, arguments))
    }

    fn arguments(&mut self, arguments: &[ast::CallArg<'_>]) -> Parsed<Vec<Argument>> {
        let lower = |argument: &ast::CallArg<'_>| {
            Ok(match argument {
                ast::CallArg::Pos(value) => Argument::Positional(self.expression(value)?),
                ast::CallArg::Kwarg(key, value) => {
                    Argument::Named(name(key), self.expression(value)?)
                }
                ast::CallArg::PosSplat(value) => Argument::Spread(self.expression(value)?),
                ast::CallArg::KwargSplat(value) => Argument::SpreadNamed(self.expression(value)?),
            })
        };
        arguments.iter().map(lower).collect()
    }
}

/// Makes templates of the string literals in a literal.
fn embed(kind: &mut ExpressionKind) {
    match kind {
        ExpressionKind::Constant(Value::Str(text)) if SyntaxOptions::is_template(text) => {
            *kind = ExpressionKind::Embedded((**text).into());
        }
        ExpressionKind::List(items) | ExpressionKind::Tuple(items) => {
            items.iter_mut().for_each(|item| embed(&mut item.kind))
        }
        ExpressionKind::Dict(entries) => entries
            .iter_mut()
            .for_each(|(_, value)| embed(&mut value.kind)),
        _ => {}
    }
}
