//! A zone is imported and applied, and nothing is written. One cluster serves every provider.

use anyhow::{Context, ensure};
use serde_json::json;
use zonewarden_rig::cloudflare::{Cloudflare, Plan, TokenKind};
use zonewarden_rig::route53::{FakeRoute53, record_set};
use zonewarden_rig::{Cluster, Site, Zonewarden, eventually, tools};

use super::*;
use crate::world::{Stack, World, assert_mentions, binary};

struct Desk {
    world: World,
    aws: FakeRoute53,
}

impl Desk {
    /// Runs a command whose words have no spaces in them.
    async fn run(&self, line: &str, input: &str) -> Result<Output> {
        let start = [
            format!("AWS_ENDPOINT_URL={}", self.aws.url()),
            format!("CLOUDFLARE_BASE_URL={}", Cloudflare::shared().url()),
            format!("KUBECONFIG={}", self.world.cluster().admin_kubeconfig()),
            format!(
                "EXTERNAL_DNS_RFC2136_TSIG_SECRET={}",
                self.world.bind.key().secret
            ),
            binary().display().to_string(),
        ];
        let words: Vec<_> = start
            .iter()
            .map(String::as_str)
            .chain(line.split(' '))
            .collect();
        tools::run(&tools::find("env")?, &words, input).await
    }

    async fn import(&self, site: &Site, more: &str, input: &str) -> Result<Output> {
        let line = format!(
            "import {} --class={}/main {more}",
            site.domain, site.namespace
        );
        self.run(line.trim(), input).await?.succeeded()
    }

    async fn kubectl(&self, verb: &str, manifests: &str) -> Result<()> {
        let output = self
            .world
            .kubectl
            .run(&[verb, "-f", "-"], manifests)
            .await?;
        output.succeeded().map(drop)
    }

    /// Applies the output, and waits until so many RecordSets are programmed with nothing to plan.
    async fn adopt(&self, site: &Site, output: &Output, count: usize) -> Result<()> {
        ensure!(
            output.stderr.contains(&format!(": {count} imported")),
            "{}",
            output.stderr
        );
        self.kubectl("apply", &output.stdout).await?;
        let (kube, like) = (&self.world.kube, site.a("any", "192.0.2.1"));
        eventually("every RecordSet to be programmed", async || {
            kube.expect_all_programmed(&like, count).await
        })
        .await?;
        let home = format!("--crd-registry-namespace={}", Zonewarden::NAMESPACE);
        self.run(&format!("plan --exit-code {home}"), "")
            .await?
            .succeeded()?;
        Ok(())
    }
}

#[tokio::test]
async fn an_imported_zone_is_programmed_with_no_write_and_nothing_to_plan() -> Result<()> {
    let (cluster, aws) = (Cluster::start().await?, FakeRoute53::start()?);
    let zonewarden = Zonewarden::builder(binary()).env("AWS_ENDPOINT_URL", &aws.url());
    let stack = Stack::new(zonewarden.start(&cluster).await?, cluster);
    let setup = World::named("imp-bind").on(stack).private();
    let world = setup.foreign(AWKWARD).without_zone().await?;
    let desk = Desk { world, aws };
    on_bind(&desk).await.context("BIND")?;
    on_route53(&desk).await.context("Route 53")?;
    on_cloudflare(&desk).await.context("Cloudflare")
}

async fn on_bind(desk: &Desk) -> Result<()> {
    let (w, site) = (&desk.world, &desk.world.site);
    let live = desk.import(site, "", "").await?;
    let left_out = [
        "imp-bind.test SOA: ",
        "imp-bind.test NS: ",
        "loc.pool.imp-bind.test SSHFP: ",
        "latin.pool.imp-bind.test TXT: it would be refused: spec.txt.values[0]",
        "now.pool.imp-bind.test A: it would be refused: spec.ttl",
        "a-theirs.pool.imp-bind.test TXT: it holds one of ExternalDNS's",
        "gives it to the owner \"prod\"",
        "split.imp-bind.test TXT has a record of several strings",
        "7 left out",
    ];
    assert_mentions(&live.stderr, &left_out);

    // BIND has read the same file, so it judges our reading.
    let file = desk
        .import(site, "-f -", &format!("{HEAD}{AWKWARD}"))
        .await?;
    assert_eq!(file.stdout, live.stdout);
    let (address, key) = (w.bind.address(), &w.bind.key().name);
    let flags = format!(
        "--provider=rfc2136 --rfc2136-host={} --rfc2136-port={} --rfc2136-tsig-keyname={key}",
        address.ip(),
        address.port()
    );
    assert_eq!(desk.import(site, &flags, "").await?.stdout, live.stdout);
    let classless = desk
        .run(&format!("import {} {flags}", site.domain), "")
        .await?;
    let zone = json!({"name": "rfc2136-imp-bind.test"});
    assert_eq!(spec(&classless, "@", "A")?["zoneRef"], zone);
    assert!(!classless.stdout.contains("domainName"));

    desk.adopt(site, &live, 20).await?;
    assert_eq!(w.bind.changes_logged(), 0);

    w.edit_by_hand("add late.ZONE 60 A 192.0.2.9").await?;
    let again = desk.import(site, "", "").await?;
    let parts = [
        "the ledger has it already",
        "manages this zone",
        ": 1 imported",
    ];
    assert_mentions(&again.stderr, &parts);
    assert_eq!(parse_yaml(&again.stdout)?.len(), 1);
    assert_eq!(
        spec(&again, "late", "A")?["zoneRef"]["name"],
        "imp-bind-test"
    );

    let serial = w.serial().await?;
    desk.kubectl("delete", &live.stdout).await?;
    assert_eq!(w.serial().await?, serial);

    for (line, why) in [
        (
            "import imp-bind.test --class=imp-bind/none",
            "ZoneClass imp-bind/none does not exist",
        ),
        (
            "import other.test --class=imp-bind/main",
            "has no zone other.test",
        ),
        (
            "import imp-bind.test --class=imp-bind/main -n default",
            "allowedZones.domains",
        ),
    ] {
        let refused = desk.run(line, "").await?;
        assert!(!refused.success && refused.stdout.is_empty(), "{line}");
        assert_mentions(&refused.stderr, &[why]);
    }
    Ok(())
}

async fn on_route53(desk: &Desk) -> Result<()> {
    let (site, aws) = (Site::on_route53("imp-r53"), desk.aws.new_account());
    for object in aws.platform(&site) {
        desk.world.kube.create(&object).await?;
    }
    let zone = aws.create_zone(&site.domain);
    let private = aws.create_private_zone(&site.domain);
    let set = |name, kind, values: &[&str]| record_set(&site.fqdn(name), kind, 60, values);
    let routed = |name, id, policy| {
        let set = set(name, "A", &["192.0.2.1"]);
        set.with(json!({"SetIdentifier": id})).with(policy)
    };
    let target = json!({
        "DNSName": "dualstack.lb.example.net.",
        "HostedZoneId": "Z2",
        "EvaluateTargetHealth": true,
    });
    let alias = json!({"TTL": null, "ResourceRecords": null, "AliasTarget": target});
    let long = format!(r#""{}" "\"b\" \\ \073""#, "a".repeat(200));
    for set in [
        set("@", "A", &[]).with(alias),
        set("*", "AAAA", &["2001:DB8:0::1", "::1"]),
        set("@", "CAA", &[r#"0 issue "ca.example; a=b""#]),
        set("off", "CNAME", &["Target.example.net"]),
        set("@", "MX", &["10 mail.example.net"]),
        set("sub", "NS", &["ns.example.net."]),
        set("1", "PTR", &["host.example.net."]),
        set("_a._tcp", "SRV", &["1 2 3 a.example.net."]),
        set("@", "TXT", &[&long, r#""null""#]),
        routed("w", "010", json!({"Weight": 0})),
        routed("w", "Größe: 1/2", json!({"Weight": 9})),
        routed("l", "on", json!({"Region": "eu-west-1"})),
        routed(
            "f",
            "1",
            json!({"Failover": "PRIMARY", "HealthCheckId": "1e3"}),
        ),
        routed("g", "1", json!({"GeoLocation": {"CountryCode": "NO"}})),
        routed("m", "1", json!({"MultiValueAnswer": true})),
        routed(
            "near",
            "1",
            json!({"GeoProximityLocation": {"AWSRegion": "eu-west-1"}}),
        ),
        set("old", "SPF", &[r#""v=spf1 -all""#]),
    ] {
        aws.put(&zone, &set)?;
    }

    let unsure = desk
        .run("import imp-r53.test --class=imp-r53/main", "")
        .await?;
    assert_mentions(
        &unsure.stderr,
        &["--zone-id", &zone, &format!("{private} (private)")],
    );
    let id = format!("--zone-id=/hostedzone/{zone}");
    let live = desk.import(&site, &id, "").await?;
    assert_mentions(
        &live.stderr,
        &[
            "geoproximity",
            "old.imp-r53.test SPF",
            "several strings",
            "4 left out",
        ],
    );
    let listing = format!("{:#}", json!({"ResourceRecordSets": aws.sets(&zone)?}));
    let file = desk.import(&site, &format!("{id} -f -"), &listing).await?;
    assert_eq!(file.stdout, live.stdout);
    let common = file
        .stderr
        .lines()
        .filter(|it| !it.contains("was not asked"));
    assert_eq!(Vec::from_iter(common), Vec::from_iter(live.stderr.lines()));

    desk.adopt(&site, &live, 15).await?;
    let mut writes = aws.calls();
    writes.retain(|call| {
        !["Get", "List", "Assume"]
            .iter()
            .any(|it| call.action.starts_with(it))
    });
    ensure!(writes.is_empty(), "{writes:#?}");
    Ok(())
}

async fn on_cloudflare(desk: &Desk) -> Result<()> {
    let site = Site::on_cloudflare("imp-cf");
    let account = Cloudflare::shared().account(Plan::Pro);
    for object in site.cloudflare_platform(&account.token(TokenKind::User)) {
        desk.world.kube.create(&object).await?;
    }
    let zone = account.add_zone(&site.domain)?;
    let shop = json!({"proxied": true, "comment": "the shop's: #1", "tags": ["team:a,b", "bare"]});
    let srv = json!({"priority": 1, "weight": 2, "port": 3, "target": "a.example.net"});
    let caa = json!({"flags": 0, "tag": "issue", "value": "ca.example; a=b"});
    for (name, kind, content, more) in [
        ("@", "CNAME", "origin.example.net", shop),
        ("@", "TXT", r#""say \"hi\"; " "no""#, json!({})),
        ("www", "A", "192.0.2.1", json!({})),
        ("www", "A", "192.0.2.2", json!({})),
        (
            "mail",
            "MX",
            "mx.example.net",
            json!({"priority": 10, "ttl": 120}),
        ),
        ("mixed", "A", "192.0.2.1", json!({"proxied": true})),
        ("mixed", "A", "192.0.2.2", json!({})),
        (
            "*",
            "AAAA",
            "::1",
            json!({"comment": "é \u{85} \u{2028} \u{feff} \u{7f}\t🙂"}),
        ),
        (
            "a",
            "TXT",
            "unquoted text",
            json!({"comment": "a \u{2028} b"}),
        ),
        ("sub", "NS", "ns.example.net", json!({})),
        ("1", "PTR", "host.example.net", json!({})),
        ("_a._tcp", "SRV", "", json!({"data": srv})),
        ("@", "CAA", "", json!({"data": caa})),
        ("svc", "HTTPS", "1 . alpn=h2", json!({})),
    ] {
        let record = json!({"name": name, "type": kind, "content": content});
        account.add_record(&site.domain, record.with(more))?;
    }

    let live = desk.import(&site, "", "").await?;
    let parts = [
        "mixed.imp-cf.test A: its records differ",
        "svc.imp-cf.test HTTPS",
    ];
    assert_mentions(&live.stderr, &parts);
    desk.adopt(&site, &live, 10).await?;
    desk.kubectl("delete", &live.stdout).await?;

    let file = desk
        .import(&site, &format!("--zone-id={zone} -f -"), CLOUDFLARE)
        .await?;
    assert_mentions(
        &file.stderr,
        &["recordAdoption: Matching", "(line 10): line 11"],
    );
    desk.adopt(&site, &file, 4).await?;
    assert_eq!(account.writes().len(), 0);
    Ok(())
}
