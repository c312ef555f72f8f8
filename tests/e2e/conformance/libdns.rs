//! The conformance suite on the libdns provider, against a real PowerDNS.

use anyhow::Result;
use zonewarden_conformance::Options;
use zonewarden_rig::{PowerDns, Site};

use super::{CASES, assert_conforms, install, options, run, views::ServerView};
use crate::world::World;

/// All but `adoption/other-ttl`: this provider cannot read a TTL, so adoption cannot compare it.
const ONLY: &str = "lifecycle names values txt changes foreign \
    adoption/not-found adoption/fewer-values adoption/success";

#[tokio::test]
async fn powerdns_conforms() -> Result<()> {
    let mut w = World::named("conformance-libdns").private().empty().await?;
    w.site = Site::on_libdns(&w.site.namespace);
    let (site, pdns) = (&w.site, PowerDns::start(&w.site.domain).await?);
    pdns.set("@", "MX", &["10 mail.example.org."]).await?;
    pdns.set("www", "A", &["203.0.113.1"]).await?;
    pdns.set("*", "TXT", &["\"catch-all\""]).await?;
    let platform = site.powerdns_platform(&pdns.libdns_config());
    install(&w.kube, site, &platform).await?;
    let before = pdns.dump().await?;
    let view = ServerView::new(pdns.address(), || pdns.writes_logged());
    let options = Options {
        only: ONLY.split(' ').map(String::from).collect(),
        ..options(site)
    };

    let report = run(&w.kube, site, options, Some(&view)).await?;

    assert_conforms(&report, CASES - 1, &["lifecycle/ptr"]);
    assert_eq!(pdns.dump().await?, before);
    Ok(())
}
