//! From ExternalDNS to Zonewarden with the same flags, and back.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::backend::{Backend, Set};
use super::cases::{Case, SHAPES};
use super::predecessor::{OWNER, real_binary};
use super::{Scene, failure};
use crate::world::assert_mentions;

struct Trial<'a> {
    scene: Scene<'a>,
    owner: Option<&'static str>,
    /// By shape and number.
    cases: BTreeMap<(&'static str, usize), Case>,
    /// What no object here asks for.
    bystanders: Vec<Set>,
}

impl Trial<'_> {
    /// Puts the `n`th object of each shape in this version, or deletes it.
    async fn set(&mut self, n: usize, version: Option<u8>) -> Result<()> {
        // ExternalDNS does not list MX records over RFC 2136, so with markers it never comes to rest.
        let is_endless =
            real_binary().is_some() && self.owner.is_some() && !self.scene.backend.is_aws();
        for shape in SHAPES
            .into_iter()
            .filter(|shape| !is_endless || *shape != "mail")
        {
            let case = Case::new(shape, n, version.unwrap_or(1), self.scene.backend.is_aws());
            if version.is_some() {
                self.scene.kube.put(&case.object).await?;
                self.cases.insert((shape, n), case);
            } else {
                self.scene.kube.delete(&case.object).await?;
                self.cases.remove(&(shape, n));
            }
        }
        Ok(())
    }

    fn all(&self) -> Vec<Case> {
        self.cases.values().cloned().collect()
    }

    fn count(&self) -> usize {
        self.cases.values().map(|case| case.sets.len()).sum()
    }

    async fn is_published(&self) -> Result<()> {
        let sets = self
            .cases
            .values()
            .flat_map(|case| case.published(self.owner));
        let sets: Vec<Set> = sets.chain(self.bystanders.clone()).collect();
        self.scene.backend.will_hold(&sets).await
    }
}

async fn switch(backend: Backend, registry: &str) -> Result<()> {
    let (real, has_markers) = (real_binary(), registry == "txt");
    let flags = [
        format!("--registry={registry}"),
        format!("--txt-owner-id={OWNER}"),
    ];
    let theirs = Case::plain("theirs", "theirs", "203.0.113.2");
    let mut trial = Trial {
        scene: Scene::new(&backend, &[&flags[0], &flags[1]]).await?,
        owner: has_markers.then_some(OWNER),
        cases: BTreeMap::new(),
        bystanders: [
            vec![Set::new("manual", "A", &["203.0.113.1"])],
            theirs.published(Some("staging")),
        ]
        .concat(),
    };
    backend.add(&trial.bystanders).await?;
    for n in 0..if real.is_some() { 30 } else { 3 } {
        trial.set(n, Some(1)).await?;
    }
    let (apex, gone) = (
        Case::plain("apex", "@", "192.0.2.1"),
        Case::plain("gone", "gone", "192.0.2.1"),
    );
    for (name, case) in [("apex", &apex), ("gone", &gone)] {
        trial.scene.kube.put(&case.object).await?;
        trial.cases.insert((name, 0), case.clone());
    }
    match &real {
        Some(binary) => trial.scene.run_external_dns(binary).await?,
        None => trial.scene.leave_behind(&trial.all(), has_markers).await?,
    }
    trial.is_published().await?;
    let (before, writes) = (backend.dump().await?, backend.writes());

    trial.scene.kube.delete(&gone.object).await?;
    trial.cases.remove(&("gone", 0));
    let mut zonewarden = trial.scene.zonewarden(&[]).await?;
    let held = if has_markers {
        let entries = trial.scene.settles(trial.count() - 1, &["@"]).await?;
        assert_mentions(
            failure(&entries, "@"),
            &["no marker", "recordAdoption: Matching"],
        );
        trial.scene.adopt_matching().await?;
        trial.scene.settles(trial.count(), &[]).await?;
        "gone.example.test A marked for ingress/default/gone"
    } else {
        trial.scene.settles(trial.count() + 1, &[]).await?;
        "gone.example.test A from ingress/default/gone"
    };
    trial.scene.holds(&[held]).await?;
    ensure!(
        backend.writes() == writes && backend.dump().await? == before,
        "the takeover wrote to the provider"
    );

    trial.scene.approve_all().await?;
    trial.set(0, Some(2)).await?;
    trial.set(1, None).await?;
    trial.set(100, Some(1)).await?;
    trial.is_published().await?;
    trial.scene.settles(trial.count(), &[]).await?;
    trial.scene.holds(&[]).await?;
    let after = backend.dump().await?;
    let ttl = |dump: &std::collections::BTreeSet<Set>| {
        dump.iter()
            .find(|set| set.name == "address-0")
            .map(|set| set.ttl)
    };
    ensure!(
        ttl(&after) == ttl(&before),
        "an edit with no TTL changed the record's"
    );
    zonewarden.terminate().await?;

    if !has_markers {
        trial.scene.expect_dns_records(&trial.all()).await?;
    }
    let Some(binary) = &real else {
        return Ok(());
    };
    let writes = backend.writes();
    trial.scene.run_external_dns(binary).await?;
    ensure!(
        backend.writes() == writes,
        "ExternalDNS found something to do"
    );
    trial.set(0, None).await?;
    trial.set(2, Some(3)).await?;
    trial.set(100, Some(3)).await?;
    trial.scene.run_external_dns(binary).await?;
    trial.is_published().await?;

    // ExternalDNS has rewritten some of our entries, and others no longer say what DNS does.
    zonewarden.restart().await?;
    trial.scene.settles(trial.count(), &[]).await?;
    trial.set(3, None).await?;
    trial.set(100, Some(4)).await?;
    trial.is_published().await
}

/// The fake is strict about deletes, and moto is an outside opinion for the real program to meet.
async fn switch_on_route53(registry: &str) -> Result<()> {
    if real_binary().is_some() {
        switch(Backend::moto().await?, registry).await?;
    }
    switch(Backend::fake()?, registry).await
}

#[tokio::test]
async fn with_markers_on_bind() -> Result<()> {
    switch(Backend::bind().await?, "txt").await
}

#[tokio::test]
async fn with_dnsrecords_on_bind() -> Result<()> {
    switch(Backend::bind().await?, "crd").await
}

#[tokio::test]
async fn with_markers_on_route53() -> Result<()> {
    switch_on_route53("txt").await
}

#[tokio::test]
async fn with_dnsrecords_on_route53() -> Result<()> {
    switch_on_route53("crd").await
}
