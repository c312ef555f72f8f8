//! `zonewarden status`, for an administrator and for a tenant.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tokio::process::Command;
use zonewarden_rig::{
    Cluster, Manifest, Relay, Zonewarden, eventually, free_address, object, service_account,
};

use super::help::{ESCAPE, on_terminal};
use crate::sources::objects::Objects;
use crate::sources::world::shared;
use crate::world::{Stack, World, address, assert_mentions, binary, moved_to, renamed};

/// Runs the command as the user of a kubeconfig.
struct Reader(String);

impl Reader {
    fn admin(w: &World) -> Self {
        Self(w.cluster().admin_kubeconfig())
    }

    /// May read this namespace's RecordSets and Events, and nothing else.
    async fn tenant(w: &World, namespace: &str) -> Result<Self> {
        let rbac = |kind| object("rbac.authorization.k8s.io/v1", kind, namespace, "reader");
        let account = renamed("reader", &service_account(namespace));
        let role = rbac("Role").with(json!({"rules": [{
            "apiGroups": ["", "dns.appthrust.io"],
            "resources": ["events", "recordsets"],
            "verbs": ["get", "list"],
        }]}));
        let binding = rbac("RoleBinding").with(json!({
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "reader"},
            "subjects": [{"kind": "ServiceAccount", "name": "reader", "namespace": namespace}],
        }));
        w.kube.create_all(&[account, role, binding]).await?;
        let token = w.cluster().token(namespace, "reader").await?;
        Ok(Self(w.cluster().write_kubeconfig(namespace, &token)?))
    }

    /// Fails unless it exits with `code`, and returns all that it printed.
    async fn run(&self, code: i32, args: &str) -> Result<String> {
        let mut command = Command::new(binary());
        command
            .env_clear()
            .args(["status", "--kubeconfig", &self.0]);
        let output = command.args(args.split_whitespace()).output().await?;
        let text = String::from_utf8([output.stdout, output.stderr].concat())?;
        ensure!(
            output.status.code() == Some(code),
            "{}: {text}",
            output.status
        );
        eprintln!("$ zonewarden status {args}\n{text}");
        Ok(text)
    }

    async fn json(&self, code: i32, args: &str) -> Result<Value> {
        let text = self.run(code, &format!("{args} --output json")).await?;
        Ok(serde_json::from_str(&text)?)
    }

    /// Waits until the name's first problem is `stage/reason`.
    async fn blames(&self, args: &str, expected: &str) -> Result<Value> {
        eventually(expected, async || {
            let report = self.json(1, args).await?;
            let found =
                ["stage", "reason"].map(|it| report["firstProblem"].text(&format!("/{it}")));
            ensure!(found.join("/") == expected, "{report:#}");
            ensure!(!report.text("/firstProblem/fix").is_empty(), "{report:#}");
            Ok(report)
        })
        .await
    }

    async fn is_content(&self, args: &str) -> Result<Value> {
        eventually("exit code 0", async || self.json(0, args).await).await
    }
}

/// The first record's links, each as `stage:health`.
fn links(report: &Value) -> String {
    let links = report["records"][0]["links"]
        .as_array()
        .into_iter()
        .flatten();
    let links = links.map(|link| format!("{}:{}", link.text("/stage"), link.text("/health")));
    Vec::from_iter(links).join(" ")
}

const ALL_WELL: &str = "claim:ok zone:ok class:ok identity:ok grant:ok ledger:ok provider:ok";

#[tokio::test]
async fn zones_are_counted_and_failures_come_first() -> Result<()> {
    let setup = shared("glance")
        .await?
        .foreign("taken 300 A 192.0.2.9\nleft 300 A 192.0.2.1");
    let w = setup.start().await?;
    let admin = Reader::admin(&w);
    w.publish(&w.site.a("www", "192.0.2.1")).await?;
    w.serve("shop", "192.0.2.2").await?;
    let row = json!([{
        "zone": "glance/main",
        "domain": "glance.test",
        "provider": w.site.provider,
        "health": "ok",
        "state": "Programmed",
        "records": {"programmed": 2, "pending": 0, "failed": 0, "fromSources": 1},
        "heldDeletions": 0,
    }]);
    assert_eq!(admin.is_content("-n glance").await?["zones"], row);

    // A held entry, as from a backup: its RecordSet does not exist, and its status comes late.
    let orphan = w.entry("www").await?;
    let order = json!({"labels": {"name": "left", "resource": "recordset/glance/left"}});
    let endpoint = order.with(json!({"dnsName": "left.glance.test"}));
    let copy = object(
        orphan.text("/apiVersion"),
        "DNSRecord",
        orphan.namespace(),
        "glance-left",
    )
    .with(json!({"metadata": {"labels": orphan["metadata"]["labels"]}, "spec": orphan["spec"]}))
    .with(json!({"metadata": {"labels": {"dns.appthrust.io/held": "true"}}}))
    .with_spec(json!({"endpoint": endpoint}));
    w.kube.create(&copy).await?;
    admin
        .blames("left.glance.test", "ledger/HeldDeletion")
        .await?;
    let status = orphan["status"].clone();
    w.kube.patch_status(&copy, status).await?;
    w.holds_back(1).await?;
    let report = admin.json(1, "-n glance").await?;
    assert_eq!(report["zones"][0]["heldDeletions"], 1);
    assert_mentions(report.text("/problems/0/message"), &["left.glance.test A"]);
    w.kube.delete(&copy).await?;
    w.holds_back(0).await?;

    w.kube
        .put(&w.ingress("taken", &["taken"], "192.0.2.4"))
        .await?;
    admin
        .blames("taken.glance.test", "provider/ProviderConflict")
        .await?;
    w.annotate_zone("paused", Some("true")).await?;
    let is_paused = |unit: &Value| unit["spec"]["zone"]["paused"] == true;
    w.kube
        .wait_until(&w.site.zone_unit(), "paused", is_paused)
        .await?;
    let late = w.site.a("late", "192.0.2.5");
    w.kube.create(&late).await?;
    w.kube.wait_for(&late, "Programmed=False").await?;

    let report = admin.json(1, "-n glance").await?;
    let problems = report["problems"].as_array().into_iter().flatten();
    let reasons: Vec<_> = problems.map(|it| it.text("/reason")).collect();
    assert_eq!(
        reasons,
        ["ProviderConflict", "ProviderChangePending", "Paused"]
    );
    let counts = json!({"programmed": 2, "pending": 1, "failed": 1, "fromSources": 2});
    assert_eq!(report["zones"][0]["records"], counts);
    let text = admin.run(1, "-n glance").await?;
    assert_mentions(
        &text,
        &["rfc2136", "ingress glance/taken", "RecordSet glance/late"],
    );

    let args = format!("status -n glance --kubeconfig {}", admin.0);
    let red = format!("{ESCAPE}[31mfailed");
    assert_mentions(
        &on_terminal("", &args).await?,
        &[&red, "Reading the cluster"],
    );
    let plain = on_terminal("NO_COLOR=1", &args).await?;
    assert!(plain.contains("failed") && !plain.contains(&red), "{plain}");
    assert!(!text.contains(ESCAPE), "{text}");
    Ok(())
}

#[tokio::test]
async fn a_name_is_found_however_it_is_typed_or_covered() -> Result<()> {
    let w = shared("spelling").await?.start().await?;
    let admin = Reader::admin(&w);
    let a = |object, name| w.site.record(object, name, "A", address("192.0.2.1"));
    let servers = json!({"ns": {"nameServers": ["ns.example.net"]}});
    for record in [
        a("books", "Bücher"),
        a("any", "*.apps"),
        a("db", "db.apps"),
        a("below", "old.sub"),
        w.site.record("sub", "sub", "NS", servers),
    ] {
        w.publish(&record).await?;
    }
    w.serve("shop", "192.0.2.2").await?;

    for (typed, record, via) in [
        (
            "BÜCHER.Spelling.TEST.",
            "xn--bcher-kva.spelling.test A",
            "name",
        ),
        ("shop.spelling.test", "shop.spelling.test A", "name"),
        ("*.apps.spelling.test.", "*.apps.spelling.test A", "name"),
        (
            "a.b.apps.spelling.test",
            "*.apps.spelling.test A",
            "wildcard",
        ),
        (
            "new.sub.spelling.test",
            "sub.spelling.test NS",
            "delegation",
        ),
    ] {
        let report = admin.is_content(typed).await?;
        assert_eq!(report.text("/records/0/record"), record);
        assert_eq!(report.text("/records/0/via"), via);
        assert_eq!(links(&report), ALL_WELL);
    }
    let text = admin.run(0, "a.b.apps.spelling.test").await?;
    assert_mentions(
        &text,
        &["RecordSet spelling/any", "192.0.2.1", "Nothing is wrong."],
    );

    // A name that exists shields those below it from the wildcard.
    w.answers("x.db.apps", "A", &[]).await?;
    for (typed, problem) in [
        ("x.db.apps.spelling.test", "claim/NoClaim"),
        ("old.sub.spelling.test", "provider/BelowDelegation"),
        ("nothing.unspelt.test", "zone/NoZone"),
    ] {
        admin.blames(typed, problem).await?;
    }
    assert_mentions(
        &admin.run(2, "https://spelling.test/").await?,
        &["is a URL"],
    );
    Ok(())
}

#[tokio::test]
async fn the_cause_is_blamed_and_not_what_waits_for_it() -> Result<()> {
    let w = shared("causes").await?.start().await?;
    let admin = Reader::admin(&w);
    let record = w.site.a("caused", "192.0.2.1");
    let astray = renamed("astray", &record).with_spec(json!({"zoneRef": {"name": "mian"}}));
    w.kube.create(&astray).await?;
    admin
        .blames("caused.causes.test", "zone/ZoneNotResolved")
        .await?;
    w.publish(&record).await?;
    admin.is_content("caused.causes.test").await?;

    let rival = renamed("rival", &record);
    w.kube.create(&rival).await?;
    admin
        .blames("caused.causes.test", "claim/RecordSetConflict")
        .await?;
    w.kube.remove(&rival).await?;

    let secret = json!({"tsig": {"secretRef": {"key": "other"}}});
    w.kube.patch_spec(&w.identity(), secret).await?;
    admin
        .blames("caused.causes.test", "identity/SecretNotFound")
        .await?;
    let text = admin.run(1, "caused.causes.test").await?;
    assert_mentions(
        &text,
        &["First problem: RFC2136Identity", "What to do: Create"],
    );
    Ok(())
}

#[tokio::test]
async fn a_tenant_gets_the_links_that_it_may_read() -> Result<()> {
    let w = shared("lodgers").await?.start().await?;
    let shop = w.tenant("shop").await?;
    w.grant(&[(&shop, "cart|web|classified[0-9]")]).await?;
    let (admin, tenant) = (Reader::admin(&w), Reader::tenant(&w, &shop).await?);
    let record = moved_to(&shop, &w.site.a("cart", "192.0.2.1"));
    w.publish(&record).await?;
    let ingress = |name| moved_to(&shop, &w.ingress(name, &[name], "192.0.2.2"));
    w.kube.put(&ingress("web")).await?;
    w.kube.put(&ingress("bank")).await?;
    let about = |name: &str| format!("-n {shop} {name}.lodgers.test");

    let report = tenant.is_content(&about("cart")).await?;
    assert_eq!(
        links(&report),
        "claim:ok zone:hidden grant:ok ledger:hidden provider:ok"
    );
    assert_eq!(report["records"][0]["presumedDomain"], "lodgers.test");
    assert_eq!(report["controller"]["health"], "hidden");
    let text = tenant.run(0, &about("cart")).await?;
    assert_mentions(&text, &["Not read:", "the ledger", "Zones"]);
    let report = tenant.is_content(&about("web")).await?;
    assert_eq!(links(&report), "claim:ok zone:hidden ledger:hidden");
    tenant
        .blames(&about("other"), "claim/NoVisibleClaim")
        .await?;
    assert_mentions(&tenant.run(2, "").await?, &["default", "-n"]);

    w.grant(&[(&shop, "web|classified[0-9]")]).await?;
    w.kube.wait_for(&record, "Accepted=False").await?;
    for reader in [&admin, &tenant] {
        let of_set = reader
            .blames(&about("cart"), "grant/NotAllowedByZone")
            .await?;
        let of_source = reader
            .blames(&about("bank"), "claim/NotAllowedByZone")
            .await?;
        let overview = reader.run(1, &format!("-n {shop}")).await?;
        assert_mentions(
            &overview,
            &["lodgers/main", "/cart", "Ingress lodgers-shop/bank"],
        );
        let all = format!("{of_set}{of_source}{overview}");
        assert!(
            !all.contains("classified") && !all.contains("kubernetes.io/"),
            "{all}"
        );
    }
    w.kube.delete(&ingress("bank")).await?;
    admin
        .blames(&about("bank"), "claim/NoClaim")
        .await
        .map(drop)
}

#[tokio::test]
async fn a_cluster_or_controller_that_is_not_there_is_named() -> Result<()> {
    let cluster = Cluster::start().await?;
    let admin = Reader(cluster.admin_kubeconfig());
    assert_mentions(
        &admin.run(2, "").await?,
        &["lacks the CRDs", "zones.dns.appthrust.io"],
    );
    assert_mentions(&admin.run(2, "--context elsewhere").await?, &["elsewhere"]);
    let stranger = Reader(cluster.write_kubeconfig("stranger", "wrong")?);
    assert_mentions(&stranger.run(2, "").await?, &["credentials"]);
    let silent = Relay::to(cluster.address()).await?;
    silent.cut();
    for server in [free_address()?, silent.address()] {
        let lost = Reader(cluster.write_kubeconfig_via(server, "lost", "any")?);
        assert_mentions(
            &lost.run(2, "").await?,
            &["cannot reach", &server.to_string()],
        );
    }

    let zonewarden = Zonewarden::builder(binary()).start(&cluster).await?;
    let setup = World::named("stopped").on(Stack::new(zonewarden, cluster));
    let w = setup.private().start().await?;
    let record = w.site.a("www", "192.0.2.1");
    w.publish(&record).await?;
    let tenant = Reader::tenant(&w, "stopped").await?;
    assert_mentions(
        &admin.run(0, "--context rig").await?,
        &[Zonewarden::NAMESPACE],
    );

    w.zonewarden().await.unregister_webhook(&w.kube).await?;
    w.zonewarden().await.terminate().await?;
    w.kube.patch_spec(&record, address("192.0.2.2")).await?;
    // More than a page, and more than are listed.
    let many = (0..1010).map(|n| w.site.a(&format!("host-{n}"), "192.0.2.3"));
    w.kube.create_all(&Vec::from_iter(many)).await?;
    let hostile = json!({"domainName": "a\n\u{1b}[2Jb"});
    w.kube
        .create(&renamed("odd", &w.site.zone()).with_spec(hostile))
        .await?;

    admin
        .blames("www.stopped.test", "controller/ControllerNotRunning")
        .await?;
    let report = tenant
        .blames("-n stopped www.stopped.test", "claim/NotObserved")
        .await?;
    assert_mentions(report.text("/firstProblem/message"), &["not running"]);
    let text = admin.run(1, "").await?;
    assert_mentions(
        &text,
        &["is not running", " 1011 ", "And 988 more", r"a\n\u{1b}[2Jb"],
    );
    Ok(())
}
