//! Carries out the steps of the cases, and remembers what the clean-up must find.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
};

use anyhow::{Context, Result};
use futures::future::join_all;
use kube::Client;
use serde_json::{Value, json};

use crate::{
    cases::{CONFLICT, MISMATCH, Step},
    cluster::{self, PROGRAMMED, Patience, Watched},
    outside::{self, Outside, Presence},
    record::Record,
    target::{Adoption, Target},
};

pub struct Session<'a> {
    pub client: &'a Client,
    pub target: &'a Target,
    pub outside: Option<&'a dyn Outside>,
    pub zones: Watched,
    pub record_sets: Watched,
    pub wait: Patience,
    /// Records that may be at the provider with no RecordSet, and their slugs, by object name.
    pub disowned: RefCell<BTreeMap<String, (String, Record)>>,
    /// The provider's IDs for each RecordSet when it was last programmed.
    ids: RefCell<BTreeMap<String, Value>>,
}

impl<'a> Session<'a> {
    pub fn new(client: &'a Client, target: &'a Target, outside: Option<&'a dyn Outside>) -> Self {
        let watched = |kind| {
            let api = cluster::api(client, kind, Some(&target.namespace));
            Watched::start(api, &target.selector())
        };
        Self {
            client,
            target,
            outside,
            zones: watched("Zone"),
            record_sets: watched("RecordSet"),
            wait: Patience {
                limit: target.options.timeout,
                interrupted: Cell::new(false),
            },
            disowned: RefCell::default(),
            ids: RefCell::default(),
        }
    }

    pub fn case(&self, slug: &str) -> Actor<'_> {
        Actor {
            session: self,
            slug: slug.to_owned(),
        }
    }
}

/// The session, within one case's names.
pub struct Actor<'a> {
    session: &'a Session<'a>,
    slug: String,
}

impl Actor<'_> {
    /// The runner carries out [`Step::PlanAgain`], for all cases at once.
    pub async fn perform(&self, step: &Step) -> Result<()> {
        let (verb, record, result) = match step {
            Step::PlanAgain => return Ok(()),
            Step::Put(records) => {
                return each("applying", records, async |r| self.put(r).await).await;
            }
            Step::Delete(records) => {
                return each("deleting", records, async |r| self.delete(r).await).await;
            }
            Step::ReadBack(record) => ("reading back", record, self.read_back(record).await),
            Step::Swap(old, new) => ("swapping in", new, self.swap(old, new).await),
            Step::Disown(record) => ("retaining", record, self.disown(record).await),
            Step::Reclaim(record) => ("adopting", record, self.reclaim(record).await),
            Step::Collide(record) => ("claiming", record, self.collide(record).await),
            Step::Misadopt(record, why) => ("adopting", record, self.misadopt(record, why).await),
            Step::Withdraw(record) => ("withdrawing", record, self.remove(record).await),
        };
        result.with_context(|| format!("{verb} {record}"))
    }

    async fn put(&self, record: &Record) -> Result<()> {
        self.claim(&self.plain(record), PROGRAMMED).await?;
        self.look(record, Presence::Present).await
    }

    async fn read_back(&self, record: &Record) -> Result<()> {
        self.disown(record).await?;
        let (again, other) = ("claiming it after Retain", record.near_miss());
        if self.session.target.adoption == Adoption::Matching {
            self.collide(&other).await.context(again)?;
        } else {
            self.collide(record).await.context(again)?;
            let missed = self.misadopt(&other, MISMATCH).await;
            missed.context("adopting it with another value")?;
        }
        let adopted = self.reclaim(record).await;
        adopted.context("adopting it with equal data")
    }

    async fn delete(&self, record: &Record) -> Result<()> {
        self.remove(record).await?;
        self.look(record, Presence::Absent).await?;
        // With another TTL, `Matching` cannot adopt a record that was left behind.
        let successor = record.retimed();
        let created = self.put(&successor).await;
        created.context("creating it again, to show that it was gone")?;
        self.remove(&successor).await?;
        self.look(&successor, Presence::Absent).await
    }

    async fn swap(&self, old: &Record, new: &Record) -> Result<()> {
        let rival = self.plain(new);
        self.claim(&rival, "RecordSetConflict").await?;
        self.remove(old).await?;
        self.put(new).await?;
        self.look(old, Presence::Absent).await
    }

    async fn disown(&self, record: &Record) -> Result<()> {
        let (session, name) = (self.session, self.name(record));
        let note = (self.slug.clone(), record.clone());
        session.disowned.borrow_mut().insert(name.clone(), note);
        let retain = json!({"spec": {"deletionPolicy": "Retain"}});
        cluster::merge(&session.record_sets.api, &name, retain).await?;
        self.remove(record).await
    }

    async fn reclaim(&self, record: &Record) -> Result<()> {
        // Under `Matching`, the claim would put back a record that had been lost.
        self.look(record, Presence::Present).await?;
        self.claim(&self.adopting(record), PROGRAMMED).await?;
        let name = self.name(record);
        self.session.disowned.borrow_mut().remove(&name);
        Ok(())
    }

    async fn collide(&self, record: &Record) -> Result<()> {
        self.claim(&self.plain(record), CONFLICT).await
    }

    async fn misadopt(&self, record: &Record, reason: &str) -> Result<()> {
        self.claim(&self.adopting(record), reason).await
    }

    pub async fn remove(&self, record: &Record) -> Result<()> {
        let (session, name) = (self.session, self.name(record));
        session.record_sets.remove(&name, &session.wait).await
    }

    async fn claim(&self, manifest: &Value, reason: &str) -> Result<()> {
        let (sets, wait) = (&self.session.record_sets, &self.session.wait);
        wait.check()?;
        let written = cluster::apply(&sets.api, manifest, false).await?;
        let live = sets.expect(&written, reason, wait).await?;
        if reason == PROGRAMMED {
            let records = cluster::items(&live, "/status/provider/data/records");
            let ids = records.map(|record| record["id"].clone()).collect();
            let name = cluster::text(&live, "/metadata/name").to_owned();
            self.session.ids.borrow_mut().insert(name, ids);
        }
        Ok(())
    }

    async fn look(&self, record: &Record, presence: Presence) -> Result<()> {
        let Some(outside) = self.session.outside else {
            return Ok(());
        };
        let name = self.session.target.full_name(&self.slug, record);
        outside::compare(outside, &name, record, presence).await
    }

    fn name(&self, record: &Record) -> String {
        self.session.target.object_name(&self.slug, record)
    }

    fn plain(&self, record: &Record) -> Value {
        self.session.target.record_set(&self.slug, record)
    }

    pub fn adopting(&self, record: &Record) -> Value {
        let mut manifest = self.plain(record);
        manifest["spec"]["adoption"] = match self.session.target.adoption {
            Adoption::Matching => return manifest,
            Adoption::Enabled => json!({"enabled": true}),
            Adoption::RecordIds => {
                json!({"recordIDs": self.session.ids.borrow().get(&self.name(record))})
            }
        };
        manifest
    }
}

/// Lets all of them finish before it reports the first failure, so no request is left in flight.
async fn each(
    verb: &str,
    records: &[Record],
    act: impl AsyncFn(&Record) -> Result<()>,
) -> Result<()> {
    let results = join_all(records.iter().map(|record| act(record))).await;
    let mut results = results.into_iter().zip(records);
    results.try_for_each(|(result, record)| result.with_context(|| format!("{verb} {record}")))
}
