//! Annotations that become a provider's options. These tests end at the provider's API.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use zonewarden_rig::cloudflare::{Cloudflare, Plan, TokenKind};
use zonewarden_rig::route53::Route53Account;
use zonewarden_rig::{Manifest, Site, eventually, throughout};

use super::objects::{Objects, annotated, behind};
use super::world::{ROUTE53, shared};
use crate::world::World;

const CHANGE: &str = "ChangeResourceRecordSets";
const LIST: &str = "ListResourceRecordSets";

/// How long after a reading a write that it leads to may take.
const MOMENT: Duration = Duration::from_millis(500);

struct OnRoute53 {
    w: World,
    aws: Route53Account,
    zone: String,
}

impl OnRoute53 {
    async fn start(name: &str, parameters: Value) -> Result<Self> {
        let mut w = shared(name).await?.empty().await?;
        w.site = Site::on_route53(name);
        let aws = ROUTE53.new_account();
        let [namespace, identity, class] = aws.platform(&w.site);
        let class = class.with_spec(json!({"parameters": parameters}));
        for object in [&namespace, &identity, &class] {
            w.kube.create(object).await?;
        }
        let zone = w.publish(&w.site.zone()).await?;
        let zone = zone.text("/status/provider/data/hostedZoneID").to_owned();
        Ok(Self { w, aws, zone })
    }

    /// Waits until the sets at `app` satisfy `test`, and returns them.
    async fn sets(&self, test: impl Fn(&[Value]) -> bool) -> Result<Vec<Value>> {
        eventually("Route 53", async || {
            let sets = self.aws.sets_at(&self.zone, &self.w.site.fqdn("app"))?;
            ensure!(test(&sets), "{sets:#?}");
            Ok(sets)
        })
        .await
    }
}

/// Has the provider read again and again, and fails if that leads to a write.
async fn is_at_rest(
    w: &World,
    reads: impl Fn() -> usize,
    writes: impl Fn() -> usize,
) -> Result<()> {
    let written = writes();
    for pass in 0..3 {
        let before = reads();
        w.annotate_zone("reconcile-request", Some(&pass.to_string()))
            .await?;
        eventually("a reading", async || {
            ensure!(reads() > before, "there was none");
            Ok(())
        })
        .await?;
    }
    throughout(MOMENT, async || {
        ensure!(writes() == written, "the provider was written to again");
        Ok(())
    })
    .await
}

#[tokio::test]
async fn an_aws_load_balancer_becomes_an_alias_that_a_ttl_does_not_rewrite() -> Result<()> {
    let r = OnRoute53::start("alias-source", json!({})).await?;
    let balancer = "shop-1234567890.eu-west-1.elb.amazonaws.com";
    let ingress = annotated(&[("ttl", "60")], &r.w.ingress("app", &["app"], balancer));
    r.w.kube.put(&ingress).await?;

    let sets = r.sets(|sets| sets.len() == 2).await?;
    for (set, kind) in sets.iter().zip(["A", "AAAA"]) {
        assert_eq!((set.text("/Type"), &set["TTL"]), (kind, &Value::Null));
        let target = set.text("/AliasTarget/DNSName");
        assert_eq!(target.trim_end_matches('.'), balancer);
        assert_eq!(set.text("/AliasTarget/HostedZoneId"), "Z32O12XQLNTSW2");
    }
    assert!(r.aws.count(CHANGE) <= sets.len(), "{:#?}", r.aws.calls());
    is_at_rest(&r.w, || r.aws.count(LIST), || r.aws.count(CHANGE)).await
}

#[tokio::test]
async fn a_host_becomes_weighted_in_one_change_and_goes_with_a_deleted_zone() -> Result<()> {
    let parameters = json!({"zoneDeletionPolicy": "Delete"});
    let r = OnRoute53::start("weighted-source", parameters).await?;
    let ingress = r.w.ingress("app", &["app"], "192.0.2.1");
    r.w.kube.put(&ingress).await?;
    r.sets(|sets| sets.len() == 1).await?;

    r.aws.forget_calls();
    let weighted = [("set-identifier", "blue"), ("aws-weight", "100")];
    r.w.kube.put(&annotated(&weighted, &ingress)).await?;
    let is_blue = |set: &Value| set["SetIdentifier"] == "blue";
    let sets = r.sets(|sets| sets.iter().any(is_blue)).await?;
    assert_eq!((sets.len(), &sets[0]["Weight"]), (1, &json!(100)));
    assert_eq!(r.aws.count(CHANGE), 1, "{:#?}", r.aws.calls());

    r.w.kube.remove(&r.w.site.zone()).await?;
    assert_eq!(r.aws.zones_of(&r.w.site.domain), [""; 0]);
    Ok(())
}

#[tokio::test]
async fn a_proxied_host_with_a_ttl_is_written_to_cloudflare_once() -> Result<()> {
    let mut w = shared("proxied-source").await?.empty().await?;
    w.site = Site::on_cloudflare(&w.site.namespace);
    let account = Cloudflare::shared().account(Plan::Pro);
    for object in w.site.cloudflare_platform(&account.token(TokenKind::User)) {
        w.kube.create(&object).await?;
    }
    w.publish(&w.site.zone()).await?;
    let addresses: Vec<_> = (1..=8).map(|n| format!("192.0.2.{n}")).collect();
    let addresses: Vec<_> = addresses.iter().map(String::as_str).collect();
    let plain = behind(&addresses, &w.ingress("app", &["app"], ""));
    let plain = annotated(&[("ttl", "300")], &plain);
    let will_be = async |proxied: bool, ttl: u32| {
        eventually("Cloudflare", async || {
            let records = account.record_set(&w.site.domain, &w.site.fqdn("app"), "A")?;
            let fits = |record: &Value| record["proxied"] == proxied && record["ttl"] == ttl;
            ensure!(
                records.len() == 8 && records.iter().all(fits),
                "{records:#?}"
            );
            Ok(())
        })
        .await
    };

    w.kube
        .put(&annotated(&[("cloudflare-proxied", "true")], &plain))
        .await?;
    will_be(true, 1).await?;
    is_at_rest(&w, || account.calls().len(), || account.writes().len()).await?;

    w.kube.put(&plain).await?;
    will_be(false, 300).await
}
