//! Splits a zone file into entries and words (RFC 1035, section 5.1).

use super::Mistake;

/// Escapes are still in it.
#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub text: &'a str,
    pub is_quoted: bool,
}

/// A record or a directive, which parentheses may spread over several lines.
#[derive(Debug, Default)]
pub struct Entry<'a> {
    pub line: usize,
    pub is_indented: bool,
    /// At least one.
    pub words: Vec<Word<'a>>,
    /// The comment on its last line.
    pub comment: &'a str,
}

pub struct Lexer<'a> {
    lines: std::iter::Enumerate<std::str::Lines<'a>>,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            lines: text.lines().enumerate(),
        }
    }

    pub fn entry(&mut self) -> Result<Option<Entry<'a>>, Mistake> {
        let (mut entry, mut depth) = (Entry::default(), 0);
        for (index, line) in &mut self.lines {
            if depth == 0 {
                entry.line = index + 1;
                entry.is_indented = line.starts_with([' ', '\t']);
            }
            entry.comment = split(line, &mut entry.words, &mut depth)
                .map_err(|why| Mistake::new(index + 1, why))?;
            if depth == 0 && !entry.words.is_empty() {
                return Ok(Some(entry));
            }
        }
        match depth {
            0 => Ok(None),
            _ => Err(Mistake::new(entry.line, "a ( is never closed; add its )")),
        }
    }
}

/// Adds the words of one line, and gives its comment.
pub fn split<'a>(
    mut rest: &'a str,
    words: &mut Vec<Word<'a>>,
    depth: &mut usize,
) -> Result<&'a str, &'static str> {
    loop {
        rest = rest.trim_ascii_start();
        let length = match rest.as_bytes().first() {
            None => return Ok(""),
            Some(b';') => return Ok(rest[1..].trim_ascii()),
            Some(b'(') => {
                *depth += 1;
                1
            }
            Some(b')') => {
                *depth = depth.checked_sub(1).ok_or("a ) has no ( before it")?;
                1
            }
            Some(b'"') => {
                let length = find_bare(&rest[1..], |byte| byte == b'"')
                    .ok_or("a quote is not closed on its line; close it, or write \\\" for text")?;
                words.push(Word {
                    text: &rest[1..=length],
                    is_quoted: true,
                });
                length + 2
            }
            Some(_) => {
                let ends = |byte: u8| byte.is_ascii_whitespace() || b";()\"".contains(&byte);
                let length = find_bare(rest, ends).unwrap_or(rest.len());
                words.push(Word {
                    text: &rest[..length],
                    is_quoted: false,
                });
                length
            }
        };
        rest = &rest[length..];
    }
}

/// Where the first such byte is that no backslash escapes.
pub fn find_bare(text: &str, is_wanted: impl Fn(u8) -> bool) -> Option<usize> {
    let mut is_escaped = false;
    text.bytes().position(|byte| {
        let is_bare = !is_escaped;
        is_escaped = is_bare && byte == b'\\';
        is_bare && is_wanted(byte)
    })
}
