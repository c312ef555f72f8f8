//! Reads and changes the record sets of one hosted zone.

use std::collections::HashSet;
use std::sync::Arc;

use async_trait::async_trait;
use aws_sdk_route53::types::{ChangeBatch, ChangeStatus, RrType};
use tokio::time::Instant;
use zonewarden_rules::name::Name;
use zonewarden_rules::observed::{Change, Observed, Query, Snapshot};
use zonewarden_rules::record::{Data, Key};

use super::api::{Api, Cost};
use super::batch::{self, Batch};
use super::denials::Denials;
use super::failure::Failure;
use super::set::Set;
use super::{options, text};
use crate::{Applied, Error, Records};

const PAGE: usize = 300;
/// A little more than the 100 routed sets that a name and type can have.
const NAME_PAGE: usize = 110;

const CHANGE: &str = "ChangeResourceRecordSets";

pub struct ZoneRecords {
    api: Arc<Api>,
    id: String,
    /// How many sets the zone has, by the last listing and our changes since.
    size: usize,
    denials: Denials,
}

/// Where a page starts.
#[derive(Clone, Default, Eq, Hash, PartialEq)]
struct Marker {
    name: Option<String>,
    kind: Option<RrType>,
    id: Option<String>,
}

impl ZoneRecords {
    pub fn new(api: Arc<Api>, id: String) -> Self {
        Self {
            api,
            id,
            size: 0,
            denials: Denials::default(),
        }
    }

    fn pages(&self) -> usize {
        self.size.div_ceil(PAGE).max(1)
    }

    /// Reads the sets at the name that is spelled `only`, or else all, and counts them.
    async fn scan(&self, only: Option<String>, into: &mut Snapshot) -> Result<usize, Error> {
        let page_size = if only.is_some() { NAME_PAGE } else { PAGE };
        let wanted = only.as_deref().map(text::read_name);
        let is_wanted = |name: &str| {
            wanted
                .as_ref()
                .is_none_or(|wanted| *wanted == text::read_name(name))
        };
        let mut marker = Marker {
            name: only,
            ..Marker::default()
        };
        let mut visited = HashSet::new();
        let mut count = 0;
        while visited.insert(marker.clone()) {
            let page = self.api.send(Cost::Plain, |client| {
                client
                    .list_resource_record_sets()
                    .hosted_zone_id(&self.id)
                    .set_start_record_name(marker.name.clone())
                    .set_start_record_type(marker.kind.clone())
                    .set_start_record_identifier(marker.id.clone())
                    .max_items(page_size as i32)
                    .send()
            });
            let page = page
                .await
                .map_err(|failure| failure.of_call("ListResourceRecordSets"))?;
            // The start is only a lower bound.
            for set in page
                .resource_record_sets
                .into_iter()
                .filter(|set| is_wanted(&set.name))
            {
                count += 1;
                let set = Set::from(set);
                match set.observed() {
                    Some(observed) => into.insert(observed),
                    None if set.kind == "SOA" => {}
                    None => into.insert_other(text::read_name(&set.name), &set.kind),
                }
            }
            match page.next_record_name {
                // A zone has at least its SOA, and the SDK reads a body with no list as an empty one.
                _ if count == 0 && wanted.is_none() => break,
                _ if !page.is_truncated => return Ok(count),
                Some(name) if !is_wanted(&name) => return Ok(count),
                None => break,
                name => {
                    marker = Marker {
                        name,
                        kind: page.next_record_type,
                        id: page.next_record_identifier,
                    }
                }
            }
        }
        Err(Error::Unavailable(
            "Route 53 gave an incomplete listing of the zone".into(),
        ))
    }

    async fn scan_name(&self, name: &Name, into: &mut Snapshot) -> Result<(), Error> {
        let typed = text::write_name(name);
        // Route 53 sorts a wildcard by its escape, and moto by how it was written.
        if self.scan(Some(typed.replace('*', r"\052")), into).await? == 0 && name.is_wildcard() {
            self.scan(Some(typed), into).await?;
        }
        Ok(())
    }

    /// Gives the ticket, if the change is still spreading.
    async fn submit(&self, batch: ChangeBatch) -> Result<Option<String>, Failure> {
        let answer = self.api.send(Cost::Changes(batch.changes.len()), |client| {
            client
                .change_resource_record_sets()
                .hosted_zone_id(&self.id)
                .change_batch(batch.clone())
                .send()
        });
        let info = answer.await?.change_info.filter(|info| !info.id.is_empty());
        let info = info.ok_or_else(|| {
            Failure::Other(Error::Unavailable(
                "Route 53 did not confirm the change".into(),
            ))
        })?;
        Ok((info.status != ChangeStatus::Insync).then_some(info.id))
    }

    /// Whether a set is said to be in the way of a create, though a reading shows none but the one
    /// that the batch deletes. moto does that; see [`Batch::never_seen`].
    async fn is_phantom(&self, failure: &Failure, changes: &[Change]) -> Result<bool, Error> {
        let Failure::Rejected { message, .. } = failure else {
            return Ok(false);
        };
        let is_blamed = |Key { name, kind, .. }: &Key| {
            message.contains(&format!(
                "[name='{name}.', type='{kind}'] but it already exists"
            ))
        };
        let blamed: Vec<&Change> = changes
            .iter()
            .filter(|change| is_blamed(&change.key))
            .collect();
        let Some(first) = blamed.first() else {
            return Ok(false);
        };
        let (name, mut found) = (first.key.name.clone(), Snapshot::default());
        self.scan_name(&name, &mut found).await?;
        Ok(blamed.iter().all(|Change { key, before, .. }| {
            key.name == name
                && found.node(&name).get(key).map(|set| &set.data)
                    == before.as_ref().map(|set| &set.data)
        }))
    }
}

fn forbidden() -> Error {
    Error::Forbidden(format!(
        "IAM does not allow route53:{CHANGE} for this record; \
         widen the policy of the identity's role"
    ))
}

#[async_trait]
impl Records for ZoneRecords {
    async fn list(&mut self) -> Result<Snapshot, Error> {
        let mut snapshot = Snapshot::default();
        self.size = self.scan(None, &mut snapshot).await?;
        Ok(snapshot)
    }

    async fn read(&mut self, queries: &[Query]) -> Result<Option<Snapshot>, Error> {
        if queries.len() >= self.pages() {
            return Ok(None);
        }
        let mut snapshot = Snapshot::default();
        for Query { name, .. } in queries {
            self.scan_name(name, &mut snapshot).await?;
        }
        Ok(Some(snapshot))
    }

    fn book_drift_check(&self) -> Instant {
        self.api.book_drift_check(self.pages())
    }

    fn normalize(&self, _: &Key, data: &Data) -> Option<Data> {
        options::normalize(data)
    }

    fn capacity(&self) -> [usize; 2] {
        batch::CAPACITY
    }

    fn weight(&self, change: &Change) -> [usize; 2] {
        // A change that cannot be spelled is refused when it is applied.
        Batch::new(std::slice::from_ref(change)).map_or([0, 1], |batch| batch.weight())
    }

    async fn apply(&mut self, changes: &[Change]) -> Result<Applied, Error> {
        let batch = Batch::new(changes)?.plain()?;
        let names = changes.iter().map(|change| &change.key.name).collect();
        if !self.denials.admits(&names) {
            return Err(forbidden());
        }
        let mut result = self.submit(batch).await;
        if let Err(failure) = &result
            && self.is_phantom(failure, changes).await == Ok(true)
        {
            match self.submit(Batch::new(changes)?.never_seen()?).await {
                Err(Failure::Rejected { .. }) => {}
                other => result = other,
            }
        }
        let ticket = match result {
            Ok(ticket) => ticket,
            Err(failure) if failure.is_access_denied() => {
                self.denials.denied(&names);
                return Err(forbidden());
            }
            Err(failure) => return Err(failure.of_call(CHANGE)),
        };
        let in_place = |change: &Change| {
            Some(Observed {
                key: change.key.clone(),
                data: change.after.clone()?,
                handle: None,
                ids: Box::default(),
            })
        };
        let sets: Vec<Observed> = changes.iter().filter_map(in_place).collect();
        let removed = changes
            .iter()
            .filter(|change| change.before.is_some())
            .count();
        self.size = (self.size + sets.len()).saturating_sub(removed);
        self.denials.allowed(&names);
        Ok(Applied { sets, ticket })
    }

    async fn is_live(&mut self, ticket: &str) -> Result<bool, Error> {
        match self
            .api
            .send(Cost::Plain, |client| client.get_change().id(ticket).send())
            .await
        {
            Ok(answer) => Ok(answer
                .change_info
                .is_some_and(|info| info.status == ChangeStatus::Insync)),
            // Route 53 forgets a change only long after it has spread.
            Err(failure) if failure.is("NoSuchChange") => Ok(true),
            Err(failure) => Err(failure.of_call("GetChange")),
        }
    }
}
