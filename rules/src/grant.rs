//! A Zone's grants: which namespace may publish which name and type.

use regex_automata::meta::Regex;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, Look};
use strum::VariantArray;
use zonewarden_crds::zone::Grant;
use zonewarden_crds::{LabelSelector, Reason, RecordType};

use crate::fault::{Fault, Findings};
use crate::name::Name;
use crate::object::Labels;
use crate::selector;

/// Name patterns in one Zone, over all its rules.
pub const MAX_PATTERNS: usize = 2000;
/// Bytes in one pattern.
pub const MAX_PATTERN_LENGTH: usize = 4096;
const MAX_PATTERN_MEMORY: usize = 256 << 10;
const MAX_ZONE_MEMORY: usize = 8 << 20;

/// Grants, compiled. A part that does not compile grants nothing.
#[derive(Debug, Default)]
pub struct Grants {
    rules: Vec<Rule>,
    pub findings: Findings,
}

#[derive(Debug)]
struct Rule {
    selector: LabelSelector,
    records: Vec<(Regex, Vec<RecordType>)>,
}

/// The first part of a claim that no rule grants.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum NotGranted {
    Namespace,
    Name,
    Type,
}

impl Grants {
    pub fn compile(grants: &[Grant]) -> Self {
        let mut compiled = Self::default();
        let patterns: usize = grants.iter().map(|grant| grant.records.len().max(1)).sum();
        if patterns > MAX_PATTERNS {
            let message =
                format!("has {patterns} patterns; merge them into {MAX_PATTERNS} or fewer");
            compiled.findings.add(Fault::missing(
                Reason::InvalidSpec,
                "spec.allowedRecordSets",
                message,
            ));
            return compiled;
        }
        let mut memory = 0;
        for (index, grant) in grants.iter().enumerate() {
            compiled.add(
                grant,
                &format!("spec.allowedRecordSets[{index}]"),
                &mut memory,
            );
        }
        compiled
    }

    fn add(&mut self, grant: &Grant, field: &str, memory: &mut usize) {
        let findings = &mut self.findings;
        let required = |field: String, message| Fault::missing(Reason::InvalidSpec, field, message);
        let selector = &grant.namespaces.selector;
        selector::check(selector, &format!("{field}.namespaces.selector"), findings);
        if grant.records.is_empty() {
            findings.add(required(
                format!("{field}.records"),
                "list at least one name pattern",
            ));
        }
        let mut records = Vec::new();
        for (index, record) in grant.records.iter().enumerate() {
            let field = format!("{field}.records[{index}]");
            if record.types.is_empty() {
                findings.add(required(
                    format!("{field}.types"),
                    "list at least one record type",
                ));
            }
            let mut types = Vec::new();
            for (index, text) in record.types.iter().enumerate() {
                match text.parse() {
                    Ok(kind) => types.push(kind),
                    Err(_) => {
                        let message = format!("use one of {}", crate::list(RecordType::VARIANTS));
                        findings.add(Fault::new(
                            Reason::InvalidSpec,
                            format!("{field}.types[{index}]"),
                            text,
                            message,
                        ));
                    }
                }
            }
            let pattern = &record.name.pattern;
            match compile_pattern(pattern, memory) {
                Ok(regex) => records.push((regex, types)),
                Err(why) => findings.add(Fault::new(
                    Reason::InvalidSpec,
                    format!("{field}.name.pattern"),
                    pattern,
                    why,
                )),
            }
        }
        if selector::is_empty(selector) {
            findings.add(required(
                format!("{field}.namespaces.selector"),
                "must not be empty; to grant every namespace, require that the \
                 label kubernetes.io/metadata.name Exists",
            ));
        } else {
            self.rules.push(Rule {
                selector: selector.clone(),
                records,
            });
        }
    }

    /// Whether a namespace with these labels may publish a relative name.
    pub fn allow(&self, labels: &Labels, name: &Name, kind: RecordType) -> Result<(), NotGranted> {
        let mut furthest = NotGranted::Namespace;
        for rule in self
            .rules
            .iter()
            .filter(|rule| selector::matches(&rule.selector, labels))
        {
            if furthest == NotGranted::Namespace {
                furthest = NotGranted::Name;
            }
            for (pattern, types) in &rule.records {
                if pattern.is_match(name.as_relative()) {
                    if types.contains(&kind) {
                        return Ok(());
                    }
                    furthest = NotGranted::Type;
                }
            }
        }
        Err(furthest)
    }
}

/// The anchors go around the parsed pattern, where no text in it can reach past them.
fn compile_pattern(pattern: &str, memory: &mut usize) -> Result<Regex, String> {
    if pattern.is_empty() || pattern.len() > MAX_PATTERN_LENGTH {
        return Err(format!("must be 1 to {MAX_PATTERN_LENGTH} bytes long"));
    }
    if *memory > MAX_ZONE_MEMORY {
        return Err(
            "this Zone's patterns are too complex together; use fewer counted repetitions".into(),
        );
    }
    let parsed = ParserBuilder::new()
        .unicode(false)
        .utf8(false)
        .nest_limit(32)
        .build()
        .parse(pattern)
        .map_err(|error| {
            let why = match &error {
                regex_syntax::Error::Parse(error) => error.kind().to_string(),
                regex_syntax::Error::Translate(error) => error.kind().to_string(),
                other => other.to_string(),
            };
            format!(
                "is not a regular expression: {why}. For example, any one \
                label is [a-z0-9-]+ and a wildcard is \\*"
            )
        })?;
    if !pattern.is_ascii() {
        return Err(
            "would never match: names are compared in ASCII, so write the xn-- form".into(),
        );
    }
    let whole = Hir::concat(vec![Hir::look(Look::Start), parsed, Hir::look(Look::End)]);
    // Names are short, so the engines that keep large tables or caches would gain nothing.
    let config = Regex::config()
        .nfa_size_limit(Some(MAX_PATTERN_MEMORY))
        .utf8_empty(false)
        .dfa(false)
        .hybrid(false)
        .onepass(false)
        .backtrack(false);
    let built = Regex::builder().configure(config).build_from_hir(&whole);
    *memory += built
        .as_ref()
        .map_or(MAX_PATTERN_MEMORY, Regex::memory_usage);
    built.map_err(|_| "is too complex; use fewer counted repetitions".into())
}
