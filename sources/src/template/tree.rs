//! Parses a template, refuses what could never run, and sends every read through the meter.

use gotmpl::TemplateError;
use gotmpl::parse::{CommandNode, Expr, ListNode, Node, Parser, PipeNode, Pos, SmolStr};

use super::functions::{self, READ};

/// Blocks and parentheses inside one another. Each `else if` counts as one.
const MAX_DEPTH: usize = 50;
/// Named templates can call each other without end, and no loop budget sees that.
const NO_CALLS: &str = "define, block and template are not supported";

pub fn parse(source: &str) -> Result<ListNode, String> {
    let parsed = Parser::new(source, "{{", "}}").and_then(Parser::parse);
    let (mut tree, defines) = parsed.map_err(|why| match why {
        TemplateError::Parse {
            line, col, message, ..
        }
        | TemplateError::Lex {
            line, col, message, ..
        } => located(line, col, &message),
        other => other.to_string(),
    })?;
    let mut walk = Walk {
        source,
        variables: vec!["$".into()],
    };
    if !is_balanced(source) {
        let starts = source.rmatch_indices("{{").map(|(offset, _)| offset);
        let mut sound = starts.filter(|offset| is_balanced(&source[..*offset]));
        let offset = sound.next().unwrap_or_default();
        let line = source[..offset].matches('\n').count() + 1;
        let message = "this action has no {{end}}, or closes nothing";
        return Err(walk.fault(Pos::new(offset, line), message));
    }
    match defines.first() {
        Some(define) => Err(walk.fault(define.pos, NO_CALLS)),
        None => walk.list(&mut tree, 0).map(|()| tree),
    }
}

/// The parser closes open blocks at the end of its input, and drops all that follows a stray `end`
/// or `else`. Go refuses both. An action added at the end stays at the top level only if neither
/// happened.
fn is_balanced(source: &str) -> bool {
    let marked = format!("{source} {{{{0}}}}");
    let parsed = Parser::new(&marked, "{{", "}}").and_then(Parser::parse);
    parsed.is_ok_and(|(tree, _)| {
        matches!(tree.nodes.last(), Some(Node::Action(last)) if last.pos.offset > source.len())
    })
}

fn located(line: usize, column: usize, message: &str) -> String {
    format!("line {line}, column {column}: {message}")
}

struct Walk<'a> {
    source: &'a str,
    /// Those in scope.
    variables: Vec<SmolStr>,
}

impl Walk<'_> {
    fn fault(&self, pos: Pos, message: &str) -> String {
        let before = self.source.get(..pos.offset).unwrap_or_default();
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        located(pos.line, column, message)
    }

    fn list(&mut self, list: &mut ListNode, depth: usize) -> Result<(), String> {
        let outer = self.variables.len();
        for node in &mut list.nodes {
            match node {
                Node::Text(_) | Node::Break(_) | Node::Continue(_) => {}
                Node::List(inner) => self.list(inner, depth + 1)?,
                Node::Action(action) => self.pipe(&mut action.pipe, depth)?,
                Node::If(branch) | Node::Range(branch) | Node::With(branch) => {
                    let before = self.variables.len();
                    self.pipe(&mut branch.pipe, depth)?;
                    self.list(&mut branch.body, depth + 1)?;
                    if let Some(otherwise) = &mut branch.else_body {
                        self.list(otherwise, depth + 1)?;
                    }
                    self.variables.truncate(before);
                }
                Node::Template(call) => return Err(self.fault(call.pos, NO_CALLS)),
                Node::Define(define) => return Err(self.fault(define.pos, NO_CALLS)),
            }
        }
        self.variables.truncate(outer);
        Ok(())
    }

    fn pipe(&mut self, pipe: &mut PipeNode, depth: usize) -> Result<(), String> {
        if depth > MAX_DEPTH {
            return Err(self.fault(pipe.pos, &format!("nested more than {MAX_DEPTH} deep")));
        }
        for argument in pipe
            .commands
            .iter_mut()
            .flat_map(|command| &mut command.args)
        {
            self.expression(argument, depth)?;
        }
        self.variables.extend(pipe.decl.iter().cloned());
        Ok(())
    }

    fn expression(&mut self, expression: &mut Expr, depth: usize) -> Result<(), String> {
        let pos = expression.pos();
        *expression = match expression {
            Expr::Identifier(_, name) if !functions::exists(name) => {
                return Err(self.fault(pos, &format!("there is no function {name}")));
            }
            Expr::Variable(_, name, _) if !self.variables.contains(name) => {
                return Err(self.fault(pos, &format!("there is no variable {name}")));
            }
            Expr::Pipe(_, pipe) => return self.pipe(pipe, depth + 1),
            Expr::Dot(_) => read(Expr::Dot(pos), &[]),
            Expr::Field(_, fields) => read(Expr::Dot(pos), fields),
            Expr::Variable(_, name, fields) => {
                read(Expr::Variable(pos, name.clone(), Vec::new()), fields)
            }
            Expr::Chain(_, base, fields) => {
                self.expression(base, depth)?;
                read(Expr::clone(base), fields)
            }
            _ => return Ok(()),
        };
        Ok(())
    }
}

/// `base.a.b`, as the call `(READ base "a" "b")`.
fn read(base: Expr, fields: &[SmolStr]) -> Expr {
    let pos = base.pos();
    let mut args = vec![Expr::Identifier(pos, READ.into()), base];
    args.extend(
        fields
            .iter()
            .map(|field| Expr::String(pos, field.as_str().into())),
    );
    let pipe = PipeNode {
        pos,
        decl: Vec::new(),
        commands: vec![CommandNode { pos, args }],
        is_assign: false,
    };
    Expr::Pipe(pos, pipe)
}
