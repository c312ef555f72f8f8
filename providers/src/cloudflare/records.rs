//! The records of one zone: lists them, reads them by name, and writes after a fresh reading.

use std::collections::BTreeSet;

use async_trait::async_trait;
use serde_json::json;
use tokio::time::Instant;
use zonewarden_rules::name::Name;
use zonewarden_rules::observed::{Change, Observed, Query, Snapshot};
use zonewarden_rules::record::{Data, Key};

use super::batch::{self, Batch, Outcome};
use super::client::{self, Client};
use super::paging::Listing;
use super::quota::{self, Quota};
use super::record::{self, Attributes, Record};
use crate::{Applied, Error, ExternalZone, Records};

/// More than a zone below the Enterprise plan can hold, so most listings are one request.
const PER_PAGE: (&str, &str) = ("per_page", "5000");

pub struct ZoneRecords {
    client: Client,
    path: String,
    domain: Name,
    /// How many requests the last listing took.
    listing_cost: usize,
    quota: Quota,
}

impl ZoneRecords {
    pub fn new(client: Client, zone: &ExternalZone) -> Self {
        Self {
            client,
            path: format!("zones/{}/dns_records", zone.id),
            domain: zone.domain.clone(),
            listing_cost: 1,
            quota: Quota::default(),
        }
    }

    /// The name of any one record, even of one that snapshots leave out.
    pub async fn any_name(&mut self) -> Result<Option<Name>, Error> {
        let records = self.everything().await?;
        let data = records.iter().filter(|record| record.kind != "SOA");
        Ok(data.map(|record| record::name(&record.name)).min())
    }

    async fn fetch(&self, query: &[(&str, &str)]) -> Result<(Vec<Record>, usize), Error> {
        let listing = Listing {
            client: &self.client,
            path: &self.path,
            query,
        };
        listing.all().await
    }

    async fn everything(&mut self) -> Result<Vec<Record>, Error> {
        let (records, cost) = self.fetch(&[PER_PAGE]).await?;
        self.listing_cost = cost;
        self.quota.listed(records.len());
        Ok(records)
    }

    /// The records at these names, unless a listing takes fewer requests.
    async fn at(&self, names: BTreeSet<&Name>) -> Result<Option<Vec<Record>>, Error> {
        if names.len() > self.listing_cost {
            return Ok(None);
        }
        let mut records = Vec::new();
        for name in names {
            let (mut found, _) = self
                .fetch(&[("name.exact", name.as_str()), PER_PAGE])
                .await?;
            found.retain(|record| record::name(&record.name) == *name);
            records.append(&mut found);
        }
        Ok(Some(records))
    }

    /// At least the records at the names that these changes touch.
    async fn affected(&mut self, changes: &[Change]) -> Result<Vec<Record>, Error> {
        let names = changes.iter().map(|change| &change.key.name).collect();
        match self.at(names).await? {
            Some(records) => Ok(records),
            None => self.everything().await,
        }
    }

    fn snapshot(&self, mut records: Vec<Record>) -> Snapshot {
        let mut snapshot = Snapshot::default();
        // Cloudflare does not list its own name servers. NS records at the apex are therefore
        // someone's data, but stand in nobody's way. Deleting the zone looks for them itself.
        records.retain(|record| record.kind != "NS" || record::name(&record.name) != self.domain);
        for other in records.extract_if(.., |record| record.key().is_none()) {
            if other.kind != "SOA" {
                snapshot.insert_other(record::name(&other.name), &other.kind);
            }
        }
        sets(records).for_each(|set| snapshot.insert(set));
        snapshot
    }
}

fn sets(records: Vec<Record>) -> impl Iterator<Item = Observed> {
    let groups = record::group(records).into_iter();
    groups.filter_map(|(key, records)| record::observe(&key, &records))
}

#[async_trait]
impl Records for ZoneRecords {
    async fn list(&mut self) -> Result<Snapshot, Error> {
        let records = self.everything().await?;
        Ok(self.snapshot(records))
    }

    async fn read(&mut self, queries: &[Query]) -> Result<Option<Snapshot>, Error> {
        let records = self
            .at(queries.iter().map(|query| &query.name).collect())
            .await?;
        Ok(records.map(|records| self.snapshot(records)))
    }

    fn book_drift_check(&self) -> Instant {
        self.client.book_drift_check(self.listing_cost)
    }

    fn normalize(&self, _: &Key, data: &Data) -> Option<Data> {
        Some(Attributes::of(data).data(data.values().into())).filter(|plain| plain != data)
    }

    fn capacity(&self) -> [usize; 2] {
        [batch::MAX_OPERATIONS; 2]
    }

    fn weight(&self, change: &Change) -> [usize; 2] {
        [batch::operations(change), 1]
    }

    async fn apply(&mut self, changes: &[Change]) -> Result<Applied, Error> {
        let growth = quota::growth(changes);
        self.quota.check(growth)?;
        let present = self.affected(changes).await.map_err(|error| match error {
            // No write was sent, so its fate is not in doubt.
            Error::Unavailable(message) => Error::Unreachable(message),
            other => other,
        })?;
        let mut present = record::group(present);
        let mut batch = Batch::default();
        for change in changes {
            let key = &change.key;
            let records = present.remove(key).unwrap_or_default();
            if record::observe(key, &records) != change.before {
                return Err(Error::Stale(format!("{key} has changed at Cloudflare")));
            }
            batch.add(change, records);
        }
        let outcome = if batch.is_empty() {
            Outcome::default()
        } else {
            let path = format!("{}/batch", self.path);
            let answer = self.client.post(&path, &json!(batch)).await;
            answer.inspect_err(|error| {
                if client::is_over_quota(error) {
                    self.quota.refused(growth, error);
                }
            })?
        };
        self.quota.applied(growth);
        let records = batch.result(outcome).ok_or_else(|| {
            Error::Unavailable("Cloudflare's answer leaves out records that were written".into())
        })?;
        Ok(Applied {
            sets: sets(records).collect(),
            ticket: None,
        })
    }
}
