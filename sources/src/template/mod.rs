//! The three template flags: Go `text/template` with ExternalDNS's data and functions.
//!
//! An administrator writes a template, but tenants write the objects that it runs over. So a run is
//! bounded in loops, work, output and stack, and going over fails that object alone.

mod data;
mod functions;
mod meter;
mod tree;

use std::fmt;

use gotmpl::TemplateError;
use zonewarden_rules::source::Note;

pub use data::Data;

use crate::draft::Draft;
use crate::flags::{Flags, as_set};
use crate::target::Targets;
use crate::{Error, note};

const MAX_SOURCE: usize = 4096;
const MAX_LOOPS: u64 = 20_000;
const MAX_OUTPUT: usize = 256 << 10;
/// Parsing and running both recurse, and the caller's stack may be nearly spent.
const STACK_TO_PARSE: usize = 16 << 20;
const STACK_TO_RUN: usize = 1 << 20;
const ENTRY: &str = "flag";

pub struct Templates {
    pub hosts: Template,
    pub targets: Template,
    pub pairs: Template,
}

/// Every value of one flag.
pub struct Template {
    flag: &'static str,
    parts: Vec<gotmpl::Template>,
}

/// What the templates that name hosts gave for one object.
#[derive(Debug, PartialEq)]
pub struct Rendered {
    pub pairs: Result<Vec<String>, Note>,
    pub hosts: Result<Vec<String>, Note>,
}

impl Templates {
    pub fn new(flags: &Flags) -> Result<Self, Error> {
        Ok(Self {
            hosts: Template::new("fqdn-template", &flags.fqdn_template)?,
            targets: Template::new("target-template", &flags.target_template)?,
            pairs: Template::new("fqdn-target-template", &flags.fqdn_target_template)?,
        })
    }
}

impl Template {
    fn new(flag: &'static str, sources: &[String]) -> Result<Self, Error> {
        let compile = |source: &String| {
            if source.len() > MAX_SOURCE {
                let message = format!("is {} bytes; the limit is {MAX_SOURCE}", source.len());
                return Err(Error::new(flag, message));
            }
            let tree = stacker::grow(STACK_TO_PARSE, || tree::parse(source))
                .map_err(|why| Error::new(flag, format!("{why}, in {}", crate::quote(source))))?;
            Ok(gotmpl::Template::new("")
                .funcs(functions::all())
                .max_range_iters(MAX_LOOPS)
                .add_parse_tree(ENTRY, tree))
        };
        let parts = sources.iter().map(compile).collect::<Result<_, _>>()?;
        Ok(Self { flag, parts })
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// The distinct items between the commas of the output.
    pub fn render(&self, data: &Data) -> Result<Vec<String>, Note> {
        let mut items = Vec::new();
        for part in &self.parts {
            let mut output = Capped(String::new());
            stacker::maybe_grow(STACK_TO_RUN, 4 * STACK_TO_RUN, || {
                meter::run(data, || {
                    part.execute_template_fmt(&mut output, ENTRY, &data.root)
                })
            })
            .map_err(|why| self.failure(why))?;
            let written = output.0.split(',').map(str::trim);
            items.extend(written.filter(|item| !item.is_empty()).map(String::from));
        }
        as_set(&mut items);
        Ok(items)
    }

    fn failure(&self, why: TemplateError) -> Note {
        let why = match why {
            TemplateError::Write => format!("it wrote more than {MAX_OUTPUT} bytes"),
            TemplateError::RangeIterLimit => format!("it looped more than {MAX_LOOPS} times"),
            TemplateError::Exec(why) => why,
            other => other.to_string(),
        };
        note(
            "TemplateFailed",
            format!("--{} failed on this object: {why}", self.flag),
        )
    }
}

impl Rendered {
    pub fn is_empty(&self) -> bool {
        [&self.pairs, &self.hosts]
            .iter()
            .all(|items| items.as_ref().is_ok_and(Vec::is_empty))
    }

    /// Adds the pairs and then the hosts, each only while the object has no records yet, unless
    /// the flags combine them. `point` finds the hosts their targets.
    pub fn apply(
        &self,
        flags: &Flags,
        draft: &mut Draft,
        point: impl FnOnce(&mut Draft, &[String]),
    ) {
        let is_due = |draft: &Draft| flags.combine_fqdn_annotation || !draft.has_answer();
        if is_due(draft) {
            match &self.pairs {
                Ok(pairs) => pairs.iter().for_each(|pair| add_pair(draft, pair)),
                Err(why) => draft.lose(why.clone()),
            }
        }
        if is_due(draft) {
            match &self.hosts {
                Ok(hosts) if hosts.is_empty() => {}
                Ok(hosts) => point(draft, hosts),
                Err(why) => draft.lose(why.clone()),
            }
        }
    }
}

fn add_pair(draft: &mut Draft, pair: &str) {
    // The first colon, because an IPv6 target has more.
    let (host, target) = pair.split_once(':').unwrap_or((pair, ""));
    if !host.is_empty()
        && let Some(name) = draft.host(host.trim())
    {
        let why = "--fqdn-target-template gave none";
        draft.point(&name, &Targets::parse([target.trim()]), why);
    }
}

struct Capped(String);

impl fmt::Write for Capped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MAX_OUTPUT {
            return Err(fmt::Error);
        }
        self.0.push_str(text);
        Ok(())
    }
}
