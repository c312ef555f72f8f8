//! `zonewarden check` on files and directories, with no cluster.

use std::fs;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use zonewarden_rig::tools::{self, Output};
use zonewarden_rig::{Manifest, Scratch, Site};

use crate::world::{assert_mentions, binary, moved_to, renamed};

const EXAMPLES: &str = "deploy/examples";

/// Runs the binary, and gives its exit code too.
pub async fn run(args: &[&str], input: &str) -> Result<(u8, Output)> {
    let binary = binary().display().to_string();
    let script = ["-c", r#""$@"; echo "exit $?" >&2"#, "sh", &binary];
    let output = tools::run(&tools::find("sh")?, &[&script, args].concat(), input).await?;
    let (_, code) = output.stderr.rsplit_once("exit ").context("no exit code")?;
    Ok((code.trim().parse()?, output))
}

/// What it prints, once it has exited with `code`.
pub async fn says(args: &[&str], input: &str, code: u8) -> Result<String> {
    let (found, output) = run(args, input).await?;
    assert_eq!(found, code, "{args:?}: {output:#?}");
    Ok(match output.stdout.is_empty() {
        true => output.stderr,
        false => output.stdout,
    })
}

pub fn stream(objects: &[Value]) -> String {
    objects.iter().map(|it| format!("{it}\n")).collect()
}

#[tokio::test]
async fn the_examples_pass_but_for_the_refused_one() -> Result<()> {
    let mut good = Vec::new();
    for entry in fs::read_dir(EXAMPLES)? {
        good.push(entry?.path().display().to_string());
    }
    good.retain(|path| !path.ends_with("refused.yaml"));
    let good: Vec<&str> = good.iter().map(String::as_str).collect();
    says(&[&["check", "--strict"], &good[..]].concat(), "", 0).await?;

    let text = says(&["check", EXAMPLES], "", 1).await?;
    let lines = [
        "deploy/examples/refused.yaml:11:3: error: RecordSet shop/login: spec.name: Forbidden",
        "deploy/examples/refused.yaml:15:17: error: RecordSet shop/login: spec.a.addresses[0]: ",
        "2 errors, 0 warnings",
    ];
    assert_mentions(&text, &lines);
    let report: Value = serde_json::from_str(&says(&["check", "-ojson", EXAMPLES], "", 1).await?)?;
    let first = &report["problems"][0];
    assert_eq!(
        json!([
            report["errors"],
            first["line"],
            first["field"],
            first["object"]
        ]),
        json!([2, 11, "spec.name", "RecordSet shop/login"])
    );
    Ok(())
}

#[tokio::test]
async fn what_the_input_lacks_is_one_warning_and_the_rest_is_still_checked() -> Result<()> {
    let site = Site::new("dns");
    let [a, b] = ["a", "b"].map(|name| site.a(name, "192.0.2.1"));
    let records = stream(&[a.clone(), b, renamed("rival", &a)]);
    let text = says(&["check", "-"], &records, 0).await?;
    let gap = "Zone dns/main is not in the input";
    assert_mentions(
        &text,
        &[gap, "2 more", "dns/a already claims", "2 warnings"],
    );
    says(&["check", "--strict", "-"], &records, 1).await?;

    let granting = |labels: Value| {
        let records = json!([{"name": {"pattern": "b"}, "types": ["A"]}]);
        let grant =
            json!({"namespaces": {"selector": {"matchLabels": labels}}, "records": records});
        site.zone().with_spec(json!({"allowedRecordSets": [grant]}))
    };
    let by_label = stream(&[moved_to("shop", &a), granting(json!({"team": "shop"}))]);
    let text = says(&["check", "-"], &by_label, 0).await?;
    assert_mentions(
        &text,
        &["Namespace shop is not", "ZoneClass dns/main is not"],
    );
    let homeless = a.with(json!({"metadata": {"namespace": null}}));
    let by_name = stream(&[
        homeless,
        granting(json!({"kubernetes.io/metadata.name": "shop"})),
    ]);
    let text = says(&["check", "-n", "shop", "-"], &by_name, 1).await?;
    assert_mentions(&text, &["this name is not granted to shop"]);
    says(&["check", "-n", "dns", "-"], &by_name, 0).await?;

    let twice = stream(&[a.clone(), a.with_spec(json!({"name": "b"}))]);
    let text = says(&["check", "-"], &twice, 1).await?;
    assert_mentions(
        &text,
        &["is also at <stdin>:1", "<stdin>:2:", "is immutable"],
    );
    Ok(())
}

#[tokio::test]
async fn a_directory_may_hold_much_that_is_no_manifest() -> Result<()> {
    let dir = Scratch::new("check")?;
    let root = dir.file("");
    assert_mentions(
        &says(&["check", &root], "", 2).await?,
        &["no Kubernetes object"],
    );
    let template = "apiVersion: dns.appthrust.io/v1alpha1\nkind: Zone\nspec: {{ .Values.spec }}\n";
    fs::create_dir_all(dir.file("chart/templates"))?;
    fs::create_dir_all(dir.file(".github"))?;
    for (name, text) in [
        ("chart/Chart.yaml", "apiVersion: v2\nname: chart\n"),
        ("chart/values.yaml", "replicas: 1\n"),
        ("chart/templates/zone.yaml", template),
        (".github/ci.yaml", template),
        ("list.json", "[1]"),
        ("notes.txt", template),
        ("broken.yml", "a: [\n"),
        ("app.yaml", "apiVersion: v1\nkind: Service\n"),
    ] {
        dir.write(name, text)?;
    }
    let text = says(&["check", &root, &dir.file("app.yaml")], "", 0).await?;
    let said = [
        "templates are not read",
        "broken.yml:",
        "2 warnings",
        "skipped 1 of",
    ];
    assert_mentions(&text, &said);
    says(&["check", &dir.file("chart/values.yaml")], "", 1).await?;
    assert_mentions(
        &says(&["check", &dir.file("absent")], "", 2).await?,
        &["cannot read"],
    );

    dir.write("a,b:\n%.yaml", template)?;
    dir.write(
        "odd.yaml",
        "apiVersion: v1\nkind: Namespace\nmetadata: {name: \"%\\n::stop\"}",
    )?;
    let text = says(&["check", "--output=github", &root], "", 1).await?;
    let file = r"a%2Cb%3A\n%25.yaml,line=3,col=8::";
    assert_mentions(
        &text,
        &["::error file=", file, "render it first", r"%25\n::stop"],
    );
    assert_eq!(text.lines().count(), 5, "{text}");
    Ok(())
}

#[tokio::test]
async fn a_manifest_in_a_directory_is_not_passed_over_for_a_slip() -> Result<()> {
    let dir = Scratch::new("check")?;
    let (root, version) = (dir.file(""), "dns.appthrust.io/v1alpha1");
    let list = format!("apiVersion: {version}\nkind: RecordSetList\nitems: [{{spec: {{}}}}]");
    for (text, said) in [
        (format!("apiversion: {version}\nKind: RecordSet"), "spell"),
        (list, "give it an apiVersion and a kind"),
    ] {
        dir.write("a.yaml", text)?;
        assert_mentions(&says(&["check", &root], "", 1).await?, &[said]);
    }
    std::os::unix::fs::symlink("absent", dir.file("link.yaml"))?;
    let text = says(&["check", &root], "", 2).await?;
    assert_mentions(&text, &["cannot read", "link.yaml"]);
    Ok(())
}

#[tokio::test]
async fn a_pasted_credential_is_not_shown() -> Result<()> {
    let head = "apiVersion: cloudflare.dns.appthrust.io/v1alpha1\nkind: CloudflareIdentity";
    for token in ["hunter2", "{secretRef: hunter2}"] {
        let input = format!("{head}\nmetadata: {{name: a}}\nspec: {{accessToken: {token}}}");
        let text = says(&["check", "-"], &input, 1).await?;
        assert_mentions(&text, &["spec.accessToken"]);
        assert!(!text.contains("hunter2"), "{text}");
    }
    Ok(())
}
