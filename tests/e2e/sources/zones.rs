//! Which Zone a host goes to, and what becomes of it when the Zone comes or goes.

use anyhow::Result;
use serde_json::json;
use zonewarden_rig::Manifest;

use super::objects::{Objects, annotated, annotated_under};
use super::world::shared;

#[tokio::test]
async fn an_annotation_picks_one_of_two_zones_of_a_domain() -> Result<()> {
    let start = async |name| shared(name).await?.domain("split.test").start().await;
    let (public, private) = tokio::try_join!(start("split-public"), start("split-private"))?;
    private.open_zone().await?;
    let pinned = |name, zone, address| {
        let ingress = public.ingress(name, &["app"], address);
        annotated_under("dns.appthrust.io/", &[("zone", zone)], &ingress)
    };
    let outer = pinned("outer", "split-public/main", "203.0.113.1");
    let inner = pinned("inner", "split-private/main", "192.0.2.1");
    public.kube.put(&outer).await?;
    public.kube.put(&inner).await?;
    public.serve("both", "198.51.100.1").await?;
    private.will_answer("both", "A", &["198.51.100.1"]).await?;
    public.will_answer("app", "A", &["203.0.113.1"]).await?;
    private.will_answer("app", "A", &["192.0.2.1"]).await?;

    // A slip in the annotation must not send the internal address everywhere.
    let slip = pinned("inner", "split-private/mian", "192.0.2.1");
    public.kube.put(&slip).await?;
    public
        .told(&slip, "Warning/ZoneNotResolved", "mian")
        .await?;
    public.outlast_deletions().await?;
    public.answers("app", "A", &["203.0.113.1"]).await?;
    private.answers("app", "A", &["192.0.2.1"]).await
}

#[tokio::test]
async fn both_spellings_of_a_name_are_one_claim_in_one_zone() -> Result<()> {
    for (name, ascii, unicode, written) in [
        ("idn-zone", "xn--mnze-0ra.test", "münze.test", "münze.test"),
        (
            "idn-host",
            "xn--kse-qla.test",
            "käse.test",
            "xn--kse-qla.test",
        ),
    ] {
        let w = shared(name).await?.domain(ascii).without_zone().await?;
        let zone = w.site.zone().with_spec(json!({"domainName": written}));
        w.publish(&zone).await?;
        w.serve("app", "192.0.2.1").await?;
        let hosts = format!("App.{unicode}, grün.{unicode}.");
        let service = w.load_balancer("other", &["192.0.2.2"]);
        w.kube
            .put(&annotated(&[("hostname", &hosts)], &service))
            .await?;
        w.will_answer("app", "A", &["192.0.2.1", "192.0.2.2"])
            .await?;
        w.will_answer("xn--grn-ioa", "A", &["192.0.2.2"]).await?;
        assert_eq!(w.kube.list(&w.site.ledger()).await?.len(), 2);
    }
    Ok(())
}

#[tokio::test]
async fn a_host_waits_for_its_zone_and_outlives_it() -> Result<()> {
    let w = shared("late-zone").await?.without_zone().await?;
    let ingress = w.ingress("app", &["app"], "192.0.2.1");
    w.kube.put(&ingress).await?;
    w.told(&ingress, "Normal/NoZone", "app.late-zone.test")
        .await?;
    w.publish(&w.site.zone()).await?;
    w.will_answer("app", "A", &["192.0.2.1"]).await?;

    let serial = w.serial().await?;
    w.kube.remove(&w.site.zone()).await?;
    w.ledger_empties().await?;
    assert_eq!(w.serial().await?, serial);
    w.answers("app", "A", &["192.0.2.1"]).await
}
