//! Selectors as `kubectl --selector` writes them.

use std::fmt;
use std::str::FromStr;

use zonewarden_rules::api_server::{is_key, is_label_value};
use zonewarden_rules::object::Labels;

use super::as_set;

/// Requirements that must all hold, in a fixed order.
#[derive(Clone, Debug)]
pub struct Selector(Vec<Requirement>);

#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
struct Requirement {
    key: String,
    negated: bool,
    /// Empty where any value will do.
    values: Vec<String>,
}

impl Selector {
    pub fn matches(&self, labels: &Labels) -> bool {
        self.0.iter().all(|it| {
            let fits = |value| it.values.is_empty() || it.values.contains(value);
            labels.get(&it.key).is_some_and(fits) != it.negated
        })
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().is_empty() {
            return Ok(Self(Vec::new()));
        }
        let mut in_list = false;
        let parts = text.split(|c| {
            in_list = c == '(' || (in_list && c != ')');
            c == ',' && !in_list
        });
        let mut requirements = parts
            .map(|part| {
                Requirement::parse(part.trim()).ok_or_else(|| {
                    format!(
                        "{part:?} is not a requirement; write key=value, key!=value, \
                         key in (a,b), key notin (a,b), key or !key"
                    )
                })
            })
            .collect::<Result<Vec<_>, _>>()?;
        as_set(&mut requirements);
        Ok(Self(requirements))
    }
}

impl Requirement {
    fn parse(text: &str) -> Option<Self> {
        let (key, negated, values) = if let Some((head, list)) = text.split_once('(') {
            let (key, operator) = head.trim_end().rsplit_once(char::is_whitespace)?;
            let negated = ["in", "notin"].iter().position(|it| *it == operator)? == 1;
            (key, negated, list.strip_suffix(')')?.split(',').collect())
        } else if let Some((key, value)) = text.split_once("!=") {
            (key, true, vec![value])
        } else if let Some((key, value)) = text.split_once("==").or(text.split_once('=')) {
            (key, false, vec![value])
        } else if let Some(key) = text.strip_prefix('!') {
            (key, true, Vec::new())
        } else {
            (text, false, Vec::new())
        };
        let key = key.trim();
        let mut values: Vec<String> = values.iter().map(|value| value.trim().into()).collect();
        as_set(&mut values);
        (is_key(key) && values.iter().all(|it| is_label_value(it))).then(|| Self {
            key: key.into(),
            negated,
            values,
        })
    }
}

/// The form that the API server takes.
impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, requirement) in self.0.iter().enumerate() {
            let key = &requirement.key;
            let (sign, word) = if requirement.negated {
                ("!", "notin")
            } else {
                ("", "in")
            };
            f.write_str(if index == 0 { "" } else { "," })?;
            match &requirement.values[..] {
                [] => write!(f, "{sign}{key}"),
                [value] => write!(f, "{key}{sign}={value}"),
                values => write!(f, "{key} {word} ({})", values.join(",")),
            }?;
        }
        Ok(())
    }
}
