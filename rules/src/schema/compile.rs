//! Reads an OpenAPI v3 schema into nodes, and lists every fault in it.
//!
//! A keyword that would constrain a value is either enforced or refused, never passed over.

use serde_json::{Map, Value};

use super::keywords::Keywords;
use super::{CHECK_BUDGET, MAX_DEFAULTS_BYTES, MAX_DEPTH, MAX_PATTERNS_MEMORY, MAX_SCHEMA_BYTES};
use super::{MAX_SUBSCHEMAS, MAX_VIOLATIONS, Node, Violation, check, defaults, size, wording};
use crate::cel::pattern::Pattern;

const REFERENCES: &str = "$ref $schema $id $defs $dynamicRef $recursiveRef id definitions";

/// JSON Schema has these, and CRDs do not.
const UNSUPPORTED: &str = "additionalItems const contains dependencies dependentRequired \
    dependentSchemas else if patternProperties prefixItems propertyNames then unevaluatedItems \
    unevaluatedProperties";

const FLAGS: &str = "exclusiveMaximum exclusiveMinimum nullable uniqueItems \
    x-kubernetes-int-or-string x-kubernetes-preserve-unknown-fields";

pub(super) fn root(schema: &Value) -> Result<Node, Vec<Violation>> {
    let mut compiler = Compiler {
        check_budget: CHECK_BUDGET,
        ..Compiler::default()
    };
    if size(schema) > MAX_SCHEMA_BYTES {
        let message = format!("is larger than {MAX_SCHEMA_BYTES} bytes; make it smaller");
        compiler.refuse(String::new(), schema, message);
        return Err(compiler.violations);
    }
    let node = compiler.node(schema, "", 1);
    if compiler.violations.is_empty() {
        Ok(node)
    } else {
        Err(compiler.violations)
    }
}

#[derive(Default)]
struct Compiler {
    violations: Vec<Violation>,
    nodes: usize,
    patterns_memory: usize,
    defaults_size: usize,
    check_budget: u64,
}

impl Compiler {
    fn refuse(&mut self, path: String, value: &Value, message: impl Into<String>) {
        if self.violations.len() < MAX_VIOLATIONS {
            self.violations.push(Violation {
                path,
                value: Some(value.clone()),
                message: message.into(),
            });
        }
    }

    fn node(&mut self, schema: &Value, path: &str, depth: usize) -> Node {
        self.nodes += 1;
        let message = match schema {
            _ if self.violations.len() >= MAX_VIOLATIONS => return Node::default(),
            _ if self.nodes > MAX_SUBSCHEMAS + 1 => return Node::default(),
            _ if self.nodes > MAX_SUBSCHEMAS => {
                format!("is one more than the {MAX_SUBSCHEMAS} schemas allowed; use fewer")
            }
            _ if depth > MAX_DEPTH => format!("is nested deeper than {MAX_DEPTH}; flatten it"),
            Value::Object(schema) => return self.object(schema, path, depth),
            _ => "must be a schema, such as {type: string}".into(),
        };
        self.refuse(path.into(), schema, message);
        Node::default()
    }

    fn object(&mut self, schema: &Map<String, Value>, path: &str, depth: usize) -> Node {
        let at = |keyword: &str| path.to_owned() + &wording::field(keyword);
        let faults_before = self.violations.len();
        let mut node = Node {
            keywords: Keywords::compile(schema, |keyword, message| {
                let value = schema.get(keyword).unwrap_or(&Value::Null);
                self.refuse(at(keyword), value, message);
            }),
            ..Node::default()
        };
        for (keyword, value) in schema {
            if let Err(message) = self.keyword(&mut node, keyword, value, &at(keyword), depth + 1) {
                self.refuse(at(keyword), value, message);
            }
        }
        // A default cannot be judged by a schema that is itself broken.
        if let Some(default) = schema.get("default").filter(|default| !default.is_null())
            && self.violations.len() == faults_before
        {
            node.default = self.default_value(&node, default, &at("default"));
        }
        node
    }

    fn keyword(
        &mut self,
        node: &mut Node,
        keyword: &str,
        value: &Value,
        path: &str,
        depth: usize,
    ) -> Result<(), String> {
        let is_among = |names: &str| names.split(' ').any(|name| name == keyword);
        match keyword {
            _ if is_among(REFERENCES) => Err("is not allowed; write the schema out in place")?,
            _ if is_among(UNSUPPORTED) => Err("is not part of OpenAPI v3; use a validation rule")?,
            _ if is_among(FLAGS) && !value.is_boolean() => Err("must be true or false")?,
            "nullable" => node.nullable = value == true,
            "uniqueItems" => node.unique_items |= value == true,
            "x-kubernetes-list-type" => node.unique_items |= value == "set",
            "pattern" => node.pattern = self.pattern(value.as_str().ok_or("must be a string")?)?,
            "required" => {
                let names = serde_json::from_value(value.clone());
                node.required = names.map_err(|_| "must be a list of field names")?;
                node.required.sort();
                node.required.dedup();
            }
            "properties" => {
                for (name, schema) in value.as_object().ok_or("must map names to schemas")? {
                    let field =
                        self.node(schema, &(path.to_owned() + &wording::field(name)), depth);
                    let default = field.default.clone().map(|value| (name.clone(), value));
                    node.field_defaults.extend(default);
                    node.properties.insert(name.clone(), field);
                }
            }
            "additionalProperties" => match value {
                Value::Bool(open) => node.closed = !open,
                schema => node.additional = Some(Box::new(self.node(schema, path, depth))),
            },
            "items" => node.items = Some(Box::new(self.node(value, path, depth))),
            "not" => node.not = Some(Box::new(self.node(value, path, depth))),
            "allOf" => node.all_of = self.nodes(value, path, depth)?,
            "anyOf" => node.any_of = self.nodes(value, path, depth)?,
            "oneOf" => node.one_of = self.nodes(value, path, depth)?,
            _ => {}
        }
        Ok(())
    }

    fn nodes(&mut self, list: &Value, path: &str, depth: usize) -> Result<Vec<Node>, String> {
        let schemas = list.as_array().ok_or("must be a list of schemas")?;
        let schemas = schemas.iter().take(MAX_SUBSCHEMAS).enumerate();
        let nodes = schemas.map(|(i, schema)| self.node(schema, &format!("{path}[{i}]"), depth));
        Ok(nodes.collect())
    }

    fn pattern(&mut self, source: &str) -> Result<Option<(String, Pattern)>, String> {
        if self.patterns_memory > MAX_PATTERNS_MEMORY {
            return Ok(None);
        }
        let pattern = Pattern::compile(source)?;
        self.patterns_memory += pattern.memory();
        if self.patterns_memory > MAX_PATTERNS_MEMORY {
            Err("makes the schema's patterns too large together; use smaller repeat counts")?;
        }
        Ok(Some((source.to_owned(), pattern)))
    }

    fn default_value(&mut self, node: &Node, written: &Value, path: &str) -> Option<Value> {
        let mut default = written.clone();
        defaults::fill(node, &mut default);
        self.defaults_size += size(&default);
        if self.defaults_size > MAX_DEFAULTS_BYTES {
            let message = format!("takes the defaults over {MAX_DEFAULTS_BYTES} bytes in all");
            self.refuse(path.into(), written, message + "; make them smaller");
            return None;
        }
        let faults = check::all(node, &default, &mut self.check_budget);
        let room = MAX_VIOLATIONS - self.violations.len();
        let is_valid = faults.is_empty();
        for mut fault in faults.into_iter().take(room) {
            fault.path.insert_str(0, path);
            self.violations.push(fault);
        }
        is_valid.then_some(default)
    }
}
