//! A dry run shows what is pending and writes nothing; a single pass then does just that.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use zonewarden_rig::cloudflare::{self, Cloudflare, Plan, TokenKind};
use zonewarden_rig::route53::{FakeRoute53, Route53Account};
use zonewarden_rig::webhook_provider::{Call, WebhookProvider};
use zonewarden_rig::{
    Bind, Cluster, Dns, Kube, Manifest, PowerDns, Site, Zonewarden, eventually, ingress, namespace,
    object, service_account,
};

use super::{Launcher, lease};
use crate::world::{address, assert_mentions, binary};

const LIVE: [&str; 2] = ["--source=ingress", "--policy=sync"];
const DRY: [&str; 3] = ["--source=ingress", "--policy=sync", "--dry-run"];

struct Estate {
    cluster: Cluster,
    kube: Kube,
    bind: Bind,
    aws: Route53Account,
    cloudflare: cloudflare::Account,
    hook: WebhookProvider,
    pdns: PowerDns,
    /// One on each of those.
    sites: [Site; 5],
    /// On Route 53, with no Zone at first.
    fresh: Site,
    /// On Cloudflare, with a zone that goes with its Zone.
    doomed: Site,
}

#[tokio::test]
async fn a_dry_run_shows_what_a_real_pass_then_does_and_writes_nothing() -> Result<()> {
    let fake = FakeRoute53::start()?;
    let cluster = Cluster::start().await?;
    let live = Zonewarden::builder(binary()).env("AWS_ENDPOINT_URL", &fake.url());
    let mut live = live.args(&LIVE).start(&cluster).await?;
    let mut launcher = Launcher::new(&cluster.zonewarden_kubeconfig());
    launcher.env.push(("AWS_ENDPOINT_URL".into(), fake.url()));
    let mut estate = Estate::publish(cluster, &fake).await?;

    let refused = launcher.once(&LIVE, 1).await?;
    assert_mentions(&refused.last_word(), &["is running and holds the Lease"]);
    live.terminate().await?;
    live.unregister_webhook(&estate.kube).await?;
    let expected = estate.make_changes().await?;

    let before = estate.writes().await?;
    let dry = launcher.once(&DRY, 0).await?;
    let steps = dry.steps();
    dry.has_steps(&expected);
    assert_mentions(
        &steps.join("\n"),
        &["(ProviderConflict)", "(NotAllowedByZone)"],
    );
    assert_mentions(
        &dry.last_word(),
        &["Zones: 7", "6 to create", "6 to delete"],
    );
    assert!(!dry.log().contains("updated the provider"));
    // Under other flags, a record whose object has gone is not deleted.
    let other = launcher.once(&["--dry-run", "--source=service", "--policy=sync"], 0);
    let held = r#"hold web.bind.test A: ["192.0.2.7"]"#;
    assert_mentions(&other.await?.steps().join("\n"), &[held]);
    // A source that cannot be read fails the run, and the rest is still planned.
    let reader = Launcher {
        env: launcher.env.clone(),
        ..Launcher::new(&estate.reader().await?)
    };
    let blind = reader.once(&DRY, 1).await?;
    assert_mentions(&blind.last_word(), &["source ingresses", "forbidden"]);
    let mut others = expected.clone();
    others.retain(|step| !step.contains(" web.") && !step.contains(" theirs."));
    blind.has_steps(&others);
    assert_eq!(estate.writes().await?, before);

    launcher.once(&LIVE, 0).await?;
    estate.check_changed().await?;
    let released = lease(&estate.cluster).await?.unwrap_or_default();
    assert_ne!(released, before["lease"]);
    assert_eq!(released["spec"]["holderIdentity"], Value::Null);
    let left = launcher.once(&DRY, 0).await?.steps();
    assert_eq!(left, steps[steps.len() - 2..], "only the refusals are left");

    estate.bind.stop();
    for flags in [&DRY[..], &LIVE] {
        let failed = launcher.once(flags, 1).await?;
        assert_mentions(&failed.last_word(), &["Zone bind/", "ProviderUnavailable"]);
    }
    Ok(())
}

impl Estate {
    async fn publish(cluster: Cluster, fake: &FakeRoute53) -> Result<Self> {
        let foreign = "found 300 IN A 192.0.2.5\ntaken 300 IN A 192.0.2.6\n";
        let estate = Self {
            kube: cluster.kube()?,
            cluster,
            bind: Bind::builder().zone("bind.test", foreign).start().await?,
            aws: fake.new_account(),
            cloudflare: Cloudflare::shared().account(Plan::Pro),
            hook: WebhookProvider::start(&["hook.test"]).await?,
            pdns: PowerDns::start("pdns.test").await?,
            sites: [
                Site::new("bind"),
                Site::on_route53("dry-aws"),
                Site::on_cloudflare("dry-cf"),
                Site {
                    domain: "hook.test".into(),
                    ..Site::on_webhook(Zonewarden::NAMESPACE)
                },
                Site::on_libdns("pdns"),
            ],
            fresh: Site::on_route53("fresh"),
            doomed: Site::on_cloudflare("doomed"),
        };
        let (kube, [bind, aws, cloudflare, hook, pdns]) = (&estate.kube, &estate.sites);
        let token = estate.cloudflare.token(TokenKind::User);
        let mut objects = Vec::from(bind.platform(&estate.bind));
        objects.extend(estate.aws.platform(aws));
        objects.extend([hook.webhook_identity(&estate.hook.url()), hook.class()]);
        objects.extend(pdns.powerdns_platform(&estate.pdns.libdns_config()));
        objects.extend(cloudflare.cloudflare_platform(&token));
        objects.extend(estate.doomed.cloudflare_platform(&token));
        for object in &objects {
            kube.create(object).await?;
        }
        let parameters = json!({"parameters": {"zoneDeletionPolicy": "Delete"}});
        kube.patch_spec(&estate.doomed.class(), parameters).await?;
        let mut objects = vec![estate.doomed.zone()];
        for site in &estate.sites {
            let records = ["edited", "gone"].map(|name| site.a(name, "192.0.2.1"));
            objects.extend([site.zone()].into_iter().chain(records));
        }
        for object in &objects {
            kube.create(object).await?;
        }
        kube.put(&web("bind", "web.bind.test")).await?;
        for object in &objects {
            kube.programmed(object).await?;
        }
        let dns = estate.bind.dns();
        dns.wait_for("web.bind.test", "A", &["192.0.2.7"]).await?;
        let is_marked = |unit: &Value| unit["metadata"]["annotations"].is_object();
        let unit = bind.zone_unit();
        kube.wait_until(&unit, "a fingerprint", is_marked).await?;
        Ok(estate)
    }

    /// Returns how each step of the plan begins, sorted.
    async fn make_changes(&self) -> Result<Vec<String>> {
        let (kube, bind) = (&self.kube, &self.sites[0]);
        let mut steps = Vec::new();
        for site in &self.sites {
            kube.create(&site.a("new", "192.0.2.3")).await?;
            kube.patch_spec(&site.a("edited", ""), address("192.0.2.2"))
                .await?;
            kube.delete(&site.a("gone", "")).await?;
            let (domain, old) = (&site.domain, r#"["192.0.2.1"] ttl 300"#);
            steps.extend([
                format!(r#"create new.{domain} A: ["192.0.2.3"] ttl 300"#),
                format!(r#"change edited.{domain} A: {old} -> ["192.0.2.2"] ttl 300"#),
                format!("delete gone.{domain} A: {old}"),
            ]);
        }
        let adopting = json!({"adoption": {"enabled": true}});
        let [home, identity, class] = self.aws.platform(&self.fresh);
        for object in [
            bind.a("found", "192.0.2.5").with_spec(adopting),
            bind.a("taken", "192.0.2.9"),
            namespace("stranger"),
            home,
            identity,
            class.with_spec(json!({"parameters": {"tags": {"team": "a"}}})),
            self.fresh.zone(),
            self.fresh.a("first", "192.0.2.4"),
        ] {
            kube.create(&object).await?;
        }
        kube.put(&web("stranger", "theirs.bind.test")).await?;
        kube.delete(&web("bind", "web.bind.test")).await?;
        kube.delete(&self.doomed.zone()).await?;
        let more = [
            r#"adopt found.bind.test A: ["192.0.2.5"]"#,
            r#"refuse taken.bind.test A: ["192.0.2.9"]"#,
            "refuse theirs.bind.test",
            r#"delete web.bind.test A: ["192.0.2.7"]"#,
            "create the external zone fresh.test",
            r#"create first.fresh.test A: ["192.0.2.4"]"#,
            "delete the external zone doomed.test",
        ];
        steps.extend(more.map(String::from));
        steps.sort();
        Ok(steps)
    }

    /// The kubeconfig of an account that can write nothing, and cannot read Ingresses.
    async fn reader(&self) -> Result<String> {
        let rbac = "rbac.authorization.k8s.io/v1";
        let own = zonewarden_crds::all().into_iter().map(|crd| crd.spec.group);
        let groups: Vec<_> = own
            .chain(["".into(), "apiextensions.k8s.io".into()])
            .collect();
        let rule = json!({"apiGroups": groups, "resources": ["*"], "verbs": ["get", "list"]});
        let account = json!({"kind": "ServiceAccount", "namespace": "bind", "name": "default"});
        let role = json!({"kind": "ClusterRole", "name": "reader"});
        let binding = json!({"roleRef": role, "subjects": [account]});
        for object in [
            object(rbac, "ClusterRole", "", "reader").with(json!({"rules": [rule]})),
            object(rbac, "ClusterRoleBinding", "", "reader").with(binding),
            service_account("bind"),
        ] {
            self.kube.create(&object).await?;
        }
        let token = self.cluster.token("bind", "default").await?;
        let kube = self.cluster.kube_with(&token)?;
        let zone = self.sites[0].zone();
        eventually("the role to hold", async || kube.get(&zone).await).await?;
        self.cluster.write_kubeconfig("reader", &token)
    }

    /// What would differ after any write.
    async fn writes(&self) -> Result<Value> {
        let calls = self.aws.calls();
        let is_read = |action: &str| {
            ["Get", "List", "Assume"]
                .iter()
                .any(|it| action.starts_with(it))
        };
        Ok(json!({
            "cluster": self.cluster.zonewarden_writes()?.len(),
            "lease": lease(&self.cluster).await?,
            "bind": self.bind.dns().serial("bind.test").await?,
            "route53": calls.iter().filter(|call| !is_read(call.action)).count(),
            "cloudflare": self.cloudflare.writes().len(),
            "webhook": self.hook.state().count(Call::Change),
            "libdns": self.pdns.writes_logged(),
        }))
    }

    async fn check_changed(&self) -> Result<()> {
        let hosted = self.aws.zones_of("dry-aws.test").concat();
        for (name, values) in [
            ("new", &["192.0.2.3"][..]),
            ("edited", &["192.0.2.2"]),
            ("gone", &[]),
        ] {
            let [bind, aws, cloudflare, hook, pdns] =
                self.sites.each_ref().map(|site| site.fqdn(name));
            self.bind.dns().expect(&bind, "A", values).await?;
            Dns::new(self.pdns.address())
                .expect(&pdns, "A", values)
                .await?;
            let record = self.hook.state().record(&hook, "A");
            assert_eq!(
                record.map_or(json!([]), |it| it["targets"].clone()),
                json!(values)
            );
            let sets = self.aws.sets_at(&hosted, &aws)?;
            let found = sets.iter().flat_map(zonewarden_rig::route53::values);
            ensure!(found.eq(values.iter().copied()), "{aws} is {sets:?}");
            assert_eq!(
                self.cloudflare.values("dry-cf.test", &cloudflare, "A")?,
                values
            );
        }
        self.bind.dns().expect("web.bind.test", "A", &[]).await?;
        assert_eq!(self.aws.zones_of("fresh.test").len(), 1);
        assert_eq!(self.cloudflare.zones().len(), 1);
        // The pass is over, so every status must be final already.
        for site in &self.sites {
            self.kube.programmed(&site.a("new", "")).await?;
            assert_eq!(self.kube.find(&site.a("gone", "")).await?, None);
        }
        Ok(())
    }
}

fn web(namespace: &str, host: &str) -> Value {
    let status = json!({"loadBalancer": {"ingress": [{"ip": "192.0.2.7"}]}});
    ingress(namespace, "web", &[host.into()]).with(json!({"status": status}))
}
