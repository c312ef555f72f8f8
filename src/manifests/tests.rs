//! Files as people save them: each gives the clean file's objects, or a message with its line.

use serde_json::{Value as Json, json};

use super::files::File;
use super::{Input, documents, scalar};

const CLEAN: &str = "\
apiVersion: v1
kind: Namespace
metadata:
  name: a
  labels: {team: é}
---
apiVersion: v1
kind: Namespace
metadata:
  name: b
  labels: {team: é}
";

fn read(bytes: impl AsRef<[u8]>) -> Input {
    let file = File {
        name: "f".into(),
        path: None,
        is_named: true,
    };
    documents::read(&file, bytes.as_ref(), "default")
}

fn objects(bytes: impl AsRef<[u8]>) -> Vec<Json> {
    let input = read(bytes);
    assert!(input.problems.is_empty(), "{:?}", input.problems);
    input
        .manifests
        .iter()
        .map(|it| it.object().unwrap())
        .collect()
}

#[test]
fn every_way_of_saving_gives_the_same_objects() {
    let clean = objects(CLEAN);
    let (a, b) = (&clean[0], &clean[1]);
    assert_eq!(b["metadata"], json!({"name": "b", "labels": {"team": "é"}}));
    let list = json!({"apiVersion": "v1", "kind": "List", "items": clean});
    let anchors = "kind: List\nitems:\n\
        - &a {apiVersion: v1, kind: Namespace, metadata: {name: a, labels: &l {team: é}}}\n\
        - <<: *a\n  metadata: {name: b, labels: *l}\n";
    for text in [
        CLEAN.replace('\n', "\r\n"),
        format!("\u{feff}{CLEAN}"),
        CLEAN.trim_end().into(),
        CLEAN.replace('\n', " # why\n\n"),
        format!("---\n# Source: chart/templates/empty.yaml\n---\n# Source: x\n{CLEAN}---\n"),
        format!("{CLEAN}  annotations:\n...\n"),
        anchors.into(),
        format!("{list:#}").replace("  ", "\t"),
        list.to_string().replace('é', "\\u00e9"),
        format!("{a}{b:#}\n"),
        format!("{a}\n---\n{b}"),
    ] {
        assert_eq!(objects(&text), clean, "{text}");
    }
    let wide = format!("\u{feff}{CLEAN}");
    let wide: Vec<u8> = wide.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(objects(wide), clean);
    let pair = objects(r#"{"apiVersion": "v1", "kind": "K", "a": "\ud83d\ude00\/"}"#);
    assert_eq!(pair[0]["a"], "😀/");
}

#[test]
fn what_cannot_be_read_is_named_with_its_line() {
    let levels = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1));
    let bomb = format!("a0: &a0 x\n{}", String::from_iter(levels));
    let deep = format!("a: {}{}", "[".repeat(200), "]".repeat(200));
    let (open, close) = ("[".repeat(60), "]".repeat(60));
    let deep_by_alias = format!("a: &a {open}{close}\nb: {open}*a{close}");
    for (text, line, said) in [
        ("a:\n\tc: d", 2, "invalid YAML"),
        ("a:\n  name: *", 2, "in quotes"),
        ("a:\n  name: *.shop", 2, "in quotes"),
        ("a:\n  name: @", 2, "in quotes"),
        ("a: &a [*a]", 1, "inside its anchor"),
        ("a: b\nc: {{ .Values.c }}", 2, "helm template"),
        ("{{- if .Values.on }}\na: b\n{{- end }}", 1, "helm template"),
        ("a: .inf", 1, "in quotes"),
        ("--- text", 1, "after ---"),
        ("- a", 1, "kind: List"),
        ("replicas: 1", 1, "apiVersion and a kind"),
        ("kind: List\nitems: 1", 2, "must be a list"),
        (&bomb, 9, "aliases add more"),
        (&deep, 1, "deeper than 100"),
        (&deep_by_alias, 2, "deeper than 100"),
    ] {
        let input = read(format!("{CLEAN}---\n{text}"));
        assert_eq!(input.manifests.len(), 2, "{text}");
        let [problem] = &input.problems[..] else {
            panic!("{text}: {:?}", input.problems);
        };
        assert!(problem.message.contains(said), "{text}: {problem:?}");
        assert_eq!(problem.line, 12 + line, "{text}: {problem:?}");
    }
}

#[test]
fn what_kubectl_would_silently_lose_is_a_warning() {
    let latin = CLEAN.chars().map(|c| c as u8).collect();
    for (bytes, line, said) in [
        (latin, 5, "not UTF-8"),
        (format!("{CLEAN}  name: c").into_bytes(), 10, "on line 12"),
        (
            format!("{CLEAN}...\nkind: Lost").into_bytes(),
            13,
            "ignores",
        ),
    ] {
        let problem = &read(bytes).problems[0];
        assert!(problem.message.contains(said), "{problem:?}");
        assert_eq!(
            (problem.severity, problem.line),
            (super::Severity::Warning, line)
        );
    }
}

#[test]
fn a_field_is_found_by_its_path_or_that_of_its_parent() {
    let text = "\n{\"apiVersion\": \"v1\", \"kind\": \"K\"} {\"apiVersion\": \"v1\", \"kind\": \"K\",\n\
        \"é\": {\"a.b\": [1,\n  2]}}";
    let input = read(text);
    for (field, place) in [
        ("", (2, 35)),
        ("é[a.b]", (3, 7)),
        ("é[a.b][1].c", (4, 3)),
        ("é.absent", (3, 1)),
    ] {
        let at = input.manifests[1].places.find(field);
        assert_eq!((at.line, at.column), place, "{field}");
    }
}

#[test]
fn unquoted_scalars_follow_yaml_1_1() {
    let meanings = json!({
        "010": 8, "08": 8, "0x1F": 31, "-0b11": -3, "1_000": 1000, "1e3": 1000, "+1.5": 1.5,
        ".5": 0.5, "on": true, "N": false,
    });
    for (text, meaning) in meanings.as_object().unwrap() {
        assert_eq!(scalar::resolve(text), Ok(Some(meaning.clone())), "{text}");
    }
    for text in [
        "192.0.2.1",
        "1:30",
        "2026-01-01",
        "1e999",
        "-inf",
        "0x",
        "-",
        "oN",
        "_1",
    ] {
        assert_eq!(scalar::resolve(text), Ok(None), "{text}");
    }
}
