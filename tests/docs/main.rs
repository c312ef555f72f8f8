//! The documents keep up with the code.

mod reference;

use std::{
    env, fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde_json::{Map, Value};
use strum::IntoEnumIterator;
use walkdir::WalkDir;
use zonewarden_crds::Reason;

const BINARY: &str = env!("CARGO_BIN_EXE_zonewarden");

fn pages() -> Result<Vec<(PathBuf, String)>> {
    let roots = "README.md CHANGELOG.md docs deps deploy headlamp/README.md";
    let mut pages = Vec::new();
    for entry in roots.split(' ').flat_map(WalkDir::new) {
        let path = entry?.into_path();
        if path.extension().is_some_and(|it| it == "md") {
            let text = fs::read_to_string(&path)?;
            pages.push((path, text));
        }
    }
    Ok(pages)
}

/// Each reason in the troubleshooting page's tables, with its cause and fix as plain text.
fn advice() -> Result<Map<String, Value>> {
    let page = fs::read_to_string("docs/manual/troubleshooting.md")?;
    let row = Regex::new(r"(?m)^\| `([A-Z]\w+)` \|(?:.*\|)? (.+) \|$")?;
    let link = Regex::new(r"\[([^\]]+)\]\([^)]+\)")?;
    let plain = |text: &str| link.replace_all(text, "$1").replace('`', "");
    let rows = row.captures_iter(&page);
    Ok(rows
        .map(|it| (it[1].into(), plain(&it[2]).into()))
        .collect())
}

#[test]
fn every_reason_has_advice() -> Result<()> {
    let advice = advice()?;
    for reason in Reason::iter() {
        assert!(advice.contains_key(&reason.to_string()), "{reason}");
    }
    Ok(())
}

/// `make generate` sets the variable that has them written.
#[test]
fn generated_files_are_current() -> Result<()> {
    let page = |name| format!("docs/manual/reference/{name}.md");
    let advice = serde_json::to_string_pretty(&advice()?)? + "\n";
    for (path, text) in [
        (page("resources"), reference::resources()),
        (page("provider-fields"), reference::provider_fields()?),
        (page("conditions"), reference::conditions()),
        (page("help"), reference::help(BINARY)?),
        ("headlamp/src/rules/advice.json".into(), advice),
    ] {
        if env::var_os("ZONEWARDEN_GENERATE").is_some() {
            fs::write(&path, &text)?;
        }
        let is_current = fs::read_to_string(&path)? == text;
        assert!(is_current, "{path} is stale: run `make generate`");
    }
    Ok(())
}

#[test]
fn every_manifest_passes_check() -> Result<()> {
    let block = Regex::new(r"(?ms)^ *```yaml\n(.*?)^ *```")?;
    let mut checked = 0;
    for (path, text) in pages()? {
        let blocks = block.captures_iter(&text).map(|it| it[1].to_owned());
        let manifests: Vec<_> = blocks.filter(|it| it.contains("apiVersion:")).collect();
        if manifests.is_empty() {
            continue;
        }
        let mut check = Command::new(BINARY)
            .args(["check", "-"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let input = check.stdin.as_mut().context("no pipe")?;
        input.write_all(manifests.join("---\n").as_bytes())?;
        let output = check.wait_with_output()?;
        let said = String::from_utf8(output.stdout)?;
        ensure!(output.status.success(), "{}: {said}", path.display());
        checked += manifests.len();
    }
    assert!(checked >= 10, "only {checked} manifests were found");
    Ok(())
}

#[test]
fn every_link_leads_somewhere() -> Result<()> {
    let link = Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)")?;
    let mut broken = Vec::new();
    for (path, text) in pages()? {
        for found in link.captures_iter(&text) {
            let target = match &found[1] {
                "" => path.clone(),
                relative => path.with_file_name("").join(relative),
            };
            let leads = match found.get(2) {
                Some(anchor) => has_heading(&target, anchor.as_str()),
                None => target.exists(),
            };
            if !leads {
                broken.push(format!("{}: {}", path.display(), &found[0]));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
    Ok(())
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let text = fs::read_to_string(page).unwrap_or_default();
    text.lines().filter(|it| it.starts_with('#')).any(|line| {
        let title = line.trim_start_matches(['#', ' ']).to_lowercase();
        let kept = title.replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
        kept.replace(' ', "-") == anchor
    })
}
