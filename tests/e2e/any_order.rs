//! One `kubectl apply` works however its objects are ordered.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_rig::{Bind, BindBuilder, Manifest, Site, namespace};

use crate::world::{World, assert_mentions, moved_to};

/// Every order of identity, class, Zone and RecordSet.
const ORDERS: usize = 4 * 3 * 2;

fn nth_permutation(mut n: usize, mut items: Vec<Value>) -> Vec<Value> {
    let mut ordered = Vec::new();
    while !items.is_empty() {
        let choices = items.len();
        ordered.push(items.remove(n % choices));
        n /= choices;
    }
    ordered
}

/// Returns the tenant's RecordSet, and all objects in their `n`th order.
fn manifests(n: usize, site: &Site, bind: &Bind) -> (Value, Vec<Value>) {
    let [_, secret, identity, class] = site.platform(bind);
    let zone = site.zone().with_spec(json!({"allowedRecordSets": [{
        "namespaces": {"selector": {"matchLabels": {"team": "shop"}}},
        "records": [{"name": {"pattern": "shop"}, "types": ["A"]}],
    }]}));
    let tenant = format!("{}-shop", site.namespace);
    let record = moved_to(&tenant, &site.a("shop", "192.0.2.1"));
    let mut objects = nth_permutation(n, vec![identity, class, zone, record.clone()]);
    objects.insert(n % 5, secret);

    // Kubernetes needs a namespace before its first object, so each comes at that last moment.
    let mut created = BTreeSet::new();
    let mut ordered = Vec::new();
    for object in objects {
        if created.insert(object.namespace().to_owned()) {
            let labels = json!({"metadata": {"labels": {"team": "shop"}}});
            ordered.push(namespace(object.namespace()).with(labels));
        }
        ordered.push(object);
    }
    (record, ordered)
}

#[tokio::test]
async fn every_order_of_one_apply_ends_in_dns() -> Result<()> {
    let sites: Vec<_> = (0..ORDERS)
        .map(|n| Site::new(&format!("order-{n}")))
        .collect();
    let serve = |bind: BindBuilder, site: &Site| bind.zone(&site.domain, "");
    let setup = World::named("order").bind(|bind| sites.iter().fold(bind, serve));
    let w = setup.empty().await?;

    let mut records = Vec::new();
    for (n, site) in sites.iter().enumerate() {
        let (record, objects) = manifests(n, site, &w.bind);
        w.kubectl.apply(&Vec::from_iter(&objects)).await?;
        records.push(record);
    }

    for (site, record) in sites.iter().zip(&records) {
        w.kube.programmed(record).await?;
        let name = site.fqdn("shop");
        w.dns.expect(&name, "A", &["192.0.2.1"]).await?;
    }
    Ok(())
}

#[tokio::test]
async fn an_object_that_comes_early_is_admitted_with_a_warning_and_waits() -> Result<()> {
    let w = World::named("early").empty().await?;
    let [namespace, secret, identity, class] = w.site.platform(&w.bind);
    let (zone, record) = (w.site.zone(), w.site.a("www", "192.0.2.1"));

    let output = w.kubectl.apply(&[&namespace, &record]).await?;
    assert_mentions(&output.stderr, &["Warning", "Zone"]);
    let no_zone = "Accepted=Unknown/ZoneNotResolved";
    w.kube.wait_for(&record, no_zone).await?;

    let output = w.kubectl.apply(&[&zone]).await?;
    assert_mentions(&output.stderr, &["Warning", "ZoneClass"]);
    let no_class = "Accepted=Unknown/ZoneClassNotResolved";
    w.kube.wait_for(&zone, no_class).await?;

    w.kubectl.apply(&[&class]).await?;
    let no_identity = "Accepted=Unknown/IdentityNotResolved";
    w.kube.wait_for(&class, no_identity).await?;

    w.kubectl.apply(&[&secret, &identity]).await?;
    w.kube.programmed(&record).await?;
    w.answers("www", "A", &["192.0.2.1"]).await
}
