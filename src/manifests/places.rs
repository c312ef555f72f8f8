//! Where each field of an object is in its file.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::yaml::{Node, Value};

/// Both count from 1, and a column counts characters.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// Each field by the hash of its path, since few are ever looked up and all must be kept.
#[derive(Debug)]
pub struct Places {
    root: Position,
    fields: Box<[(u64, Position)]>,
}

impl Position {
    pub const START: Self = Self { line: 1, column: 1 };

    /// The position after `text`, which starts here.
    pub fn after(self, text: &str) -> Self {
        let lines = text.bytes().filter(|byte| *byte == b'\n').count();
        let last = text.rsplit('\n').next().unwrap_or("");
        self.plus(lines, last.chars().count())
    }

    pub fn plus(self, lines: usize, columns: usize) -> Self {
        Self {
            line: self.line + lines as u32,
            column: columns as u32 + if lines == 0 { self.column } else { 1 },
        }
    }
}

impl Places {
    pub fn of(root: &Node<'_>) -> Self {
        let mut fields = Vec::with_capacity(32);
        collect(root, 0, &mut fields);
        Self {
            root: root.at,
            fields: fields.into(),
        }
    }

    /// The place of a field such as `spec.a[0]` or `metadata.labels[a.b/c]`, or else of the
    /// nearest field above it that is there.
    pub fn find(&self, field: &str) -> Position {
        let (mut path, mut at, mut rest) = (0, self.root, field);
        while !rest.is_empty() {
            let step;
            (step, rest) = match rest.strip_prefix('[') {
                Some(inner) => inner.split_once(']').unwrap_or((inner, "")),
                None => rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())),
            };
            rest = rest.strip_prefix('.').unwrap_or(rest);
            path = extend(path, step);
            match self.fields.iter().find(|(other, _)| *other == path) {
                Some((_, found)) => at = *found,
                None => break,
            }
        }
        at
    }
}

fn collect(node: &Node<'_>, path: u64, found: &mut Vec<(u64, Position)>) {
    let mut visit = |step: &str, child: &Node<'_>| {
        let path = extend(path, step);
        found.push((path, child.at));
        collect(child, path, found);
    };
    match &node.value {
        Value::Map(fields) => fields.iter().for_each(|it| visit(&it.name, &it.node)),
        Value::List(items) => {
            let items = items.iter().enumerate();
            items.for_each(|(index, item)| visit(&index.to_string(), item));
        }
        Value::Text(_) | Value::Other(_) => {}
    }
}

fn extend(path: u64, step: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one((path, step))
}
