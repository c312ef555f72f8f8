//! Regular expressions for CEL's `matches` and a schema's `pattern`.
//!
//! Kubernetes gives both RE2's meaning, and so does this. A pattern is bounded in size, matches in
//! linear time, and can say beforehand what a match may cost.

use regex_automata::meta::{BuildError, Regex};
use regex_automata::util::syntax;

/// The longest regular expression, in bytes.
pub const MAX_PATTERN_BYTES: usize = 2048;

/// The largest automaton that a regular expression may compile to, in bytes.
pub const MAX_PATTERN_MEMORY: usize = 1 << 20;

/// Compiling recurses on groups and repeats.
const MAX_NESTING: u32 = 50;

/// In the worst case each byte of text visits every state. This much automaton costs one unit.
const MEMORY_PER_UNIT: usize = 512;

#[derive(Debug)]
pub(crate) struct Pattern {
    regex: Regex,
    memory: usize,
}

impl Pattern {
    /// The error continues a sentence whose subject is the pattern.
    pub fn compile(source: &str) -> Result<Self, String> {
        if source.len() > MAX_PATTERN_BYTES {
            return Err(format!("is longer than {MAX_PATTERN_BYTES} bytes"));
        }
        // The engines that are off build tables up front, which would blur `memory` as a measure.
        let config = Regex::config()
            .nfa_size_limit(Some(MAX_PATTERN_MEMORY))
            .hybrid_cache_capacity(MAX_PATTERN_MEMORY / 4)
            .auto_prefilter(false)
            .onepass(false)
            .dfa(false);
        let regex = Regex::builder()
            .configure(config)
            .syntax(syntax::Config::new().nest_limit(MAX_NESTING))
            .build(&with_ascii_classes(source))
            .map_err(|error| explain(&error))?;
        let memory = regex.memory_usage();
        Ok(Self { regex, memory })
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }

    pub fn memory(&self) -> usize {
        self.memory
    }

    /// The price of matching `text`, in the units of [`super::BUDGET`].
    pub fn cost(&self, text: &str) -> u64 {
        (text.len() as u64 + 1).saturating_mul(1 + (self.memory / MEMORY_PER_UNIT) as u64)
    }
}

/// In RE2 `\w` is ASCII. In Rust it is all of Unicode, and `\w{63}` takes megabytes.
fn with_ascii_classes(source: &str) -> String {
    let mut ascii = String::with_capacity(source.len());
    let mut chars = source.chars();
    while let Some(c) = chars.next() {
        if c != '\\' {
            ascii.push(c);
            continue;
        }
        match chars.next() {
            Some('d') => ascii.push_str("[[:digit:]]"),
            Some('D') => ascii.push_str("[[:^digit:]]"),
            Some('s') => ascii.push_str("[[:space:]]"),
            Some('S') => ascii.push_str("[[:^space:]]"),
            Some('w') => ascii.push_str("[[:word:]]"),
            Some('W') => ascii.push_str("[[:^word:]]"),
            Some('b') => ascii.push_str(r"(?-u:\b)"),
            Some(literal @ ('<' | '>')) => ascii.push(literal),
            other => ascii.extend(std::iter::once(c).chain(other)),
        }
    }
    ascii
}

fn explain(error: &BuildError) -> String {
    let why = match error.syntax_error() {
        Some(regex_syntax::Error::Parse(error)) => error.kind().to_string(),
        Some(regex_syntax::Error::Translate(error)) => error.kind().to_string(),
        _ => return "is too large once compiled; use smaller repeat counts".into(),
    };
    format!("is not a valid regular expression: {why}")
}
