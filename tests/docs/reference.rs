//! The reference pages, made from the CRDs, the Providers, the reasons and the binary.

use std::{collections::BTreeMap, process::Command};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use strum::IntoEnumIterator;
use zonewarden_crds::Reason;
use zonewarden_rig::Manifest;

const FIELDS: &str = "| Field | Type | Meaning |\n|---|---|---|\n";

fn page(title: &str, lead: &str) -> String {
    format!("<!-- Written by `make generate`. -->\n\n# {title}\n\n{lead}\n")
}

pub fn resources() -> String {
    let lead = "Every kind is `v1alpha1`. A field in **bold** is required wherever its parent is given.\n\
        `kubectl explain` has the same text. See also [Conditions](conditions.md).";
    let mut text = page("Resources", lead);
    for crd in zonewarden_crds::all() {
        let (kind, group) = (&crd.spec.names.kind, &crd.spec.group);
        let scope = crd.spec.scope.to_lowercase();
        let schema = &json!(crd.spec.versions[0].schema)["openAPIV3Schema"];
        let about = cell(schema.text("/description"));
        text += &format!("\n## {kind}\n\n`{group}`, {scope}. {about}\n\n{FIELDS}");
        text += &rows_below("", schema);
    }
    text
}

pub fn provider_fields() -> Result<String> {
    let lead = "The fields whose schemas come from the Provider. A field in **bold** is required wherever its\n\
        parent is given. [Providers](providers.md) has each one's set-up and limits.";
    let mut text = page("Provider fields", lead);
    for provider in zonewarden_providers::built_in(Default::default()) {
        let manifest: Value = serde_saphyr::from_str(provider.manifest())?;
        let version = &manifest["spec"]["versions"][0];
        let types = listed(&version["recordSet"]["supportedTypes"]);
        text += &format!("\n## {}\n\nTypes: {types}.\n\n{FIELDS}", manifest.name());
        for (kind, section, field) in [
            ("ZoneClass", "zoneClass", "parameters"),
            ("Zone", "zone", "adoption"),
            ("RecordSet", "recordSet", "adoption"),
            ("RecordSet", "recordSet", "options"),
        ] {
            let schema = &version[section]["schemas"][field]["openAPIV3Schema"];
            text += &rows_below(&format!("{kind}.spec.{field}."), schema);
        }
    }
    Ok(text)
}

pub fn conditions() -> String {
    let lead = "Zones and RecordSets have `Accepted` and `Programmed`, classes `Accepted`, and identities `Accepted`\n\
        and `Ready`. A condition that is `True` has its own type as its reason. `Reconciling` may also explain\n\
        `Programmed`, and a third party's Provider may add reasons. [Troubleshooting](../troubleshooting.md)\n\
        says what to do about each.";
    let mut groups = BTreeMap::<_, Vec<String>>::new();
    for reason in Reason::iter() {
        let key = (reason.condition(), reason.truth().to_string());
        groups.entry(key).or_default().push(reason.to_string());
    }
    let mut text = page("Conditions", lead) + "\n| Condition | Status | Reasons |\n|---|---|---|\n";
    for ((condition, truth), reasons) in groups {
        text += &format!(
            "| `{condition}` | `{truth}` | {} |\n",
            listed(&json!(reasons))
        );
    }
    text
}

pub fn help(binary: &str) -> Result<String> {
    let help = |command: &str| {
        let args = command.split_whitespace().chain(["--help"]);
        let output = Command::new(binary).env_clear().args(args).output()?;
        ensure!(output.status.success(), "{command} --help failed");
        let printed = String::from_utf8(output.stdout)?;
        Ok(Vec::from_iter(printed.lines().map(str::trim_end)).join("\n"))
    };
    let top = help("")?;
    let lines = top.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = lines.map_while(|line| line.split_whitespace().next());
    let mut text = page("`--help`", "[Commands](commands.md) has the exit codes.");
    for command in [""].into_iter().chain(commands.filter(|it| *it != "help")) {
        let title = format!("zonewarden {command}");
        text += &format!(
            "\n## {}\n\n```text\n{}\n```\n",
            title.trim(),
            help(command)?
        );
    }
    Ok(text)
}

fn rows_below(prefix: &str, schema: &Value) -> String {
    let mut rows = String::new();
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let is_required = schema["required"]
            .as_array()
            .is_some_and(|all| all.contains(&json!(name)));
        let bold = if is_required { "**" } else { "" };
        let (inner, suffix) = match &field["items"] {
            Value::Null => (field, ""),
            item => (item, "[]"),
        };
        let shape = match &inner["enum"] {
            Value::Null => inner.text("/type").to_owned(),
            choices => listed(choices),
        };
        let mut meaning = cell(field.text("/description"));
        if let Some(default) = field["default"].as_str() {
            meaning += &format!(" Default: `{default}`.");
        }
        let path = format!("{prefix}{name}{suffix}");
        rows += &format!("| {bold}`{path}`{bold} | {shape} | {meaning} |\n");
        // Kubernetes documents its own types.
        if !["conditions", "selector"].contains(&name.as_str()) {
            rows += &rows_below(&format!("{path}."), inner);
        }
    }
    rows
}

fn listed(values: &Value) -> String {
    let quoted = |value: &Value| format!("`{}`", value.to_string().trim_matches('"'));
    Vec::from_iter(values.as_array().into_iter().flatten().map(quoted)).join(", ")
}

/// Plain text as Markdown.
fn cell(text: &str) -> String {
    let text = text.replace('\n', " ");
    text.replace('|', "\\|")
        .replace('*', "\\*")
        .replace('<', "\\<")
}
