//! The records under one domain: lists them, and changes them between two listings.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::time::Instant;
use zonewarden_crds::RecordType;
use zonewarden_rules::name::Name;
use zonewarden_rules::observed::{Abilities, Change, Observed, Snapshot};
use zonewarden_rules::record::{Data, Key};

use super::adjust::Adjustments;
use super::endpoint::{Changes, Endpoint, Set};
use super::server::{Listing, Server, Turn};
use super::text;
use crate::{Applied, Error, Records};

/// Bytes of targets, and changes. Many providers make one call to their vendor for each change,
/// and all of them must fit in one deadline.
const CAPACITY: [usize; 2] = [4 << 20, 100];

pub struct Zone {
    server: Arc<Server>,
    domain: Name,
    adjustments: Adjustments,
}

/// A change, and the endpoint that it puts in place.
type Write<'a> = (&'a Change, Option<Endpoint>);

#[async_trait]
impl Records for Zone {
    fn abilities(&self) -> Abilities {
        Abilities {
            lists: true,
            transacts: false,
            shows_ttl: false,
        }
    }

    async fn list(&mut self) -> Result<Snapshot, Error> {
        let since = Instant::now();
        let mut turn = self.server.turn().await;
        let listing = turn.list(&self.domain, since).await?;
        self.adjustments.age(&listing.sets);
        let mut snapshot = Snapshot::default();
        for key in listing.sets.keys() {
            if let Some(data) = self.server.data(&listing, key) {
                snapshot.insert(observed(key, data));
            }
        }
        for (name, kind) in listing.others {
            snapshot.insert_other(name, &kind);
        }
        Ok(snapshot)
    }

    async fn prepare(&mut self, wanted: &[(&Key, &Data)]) -> Result<(), Error> {
        self.adjustments.prepare(&self.server, wanted).await
    }

    fn normalize(&self, key: &Key, data: &Data) -> Option<Data> {
        Some(self.adjustments.normalize(key, data)).filter(|normal| normal != data)
    }

    fn capacity(&self) -> [usize; 2] {
        CAPACITY
    }

    fn weight(&self, change: &Change) -> [usize; 2] {
        let before = change.before.as_ref().map(|set| &set.data);
        let sides = before.into_iter().chain(&change.after);
        let targets = sides.flat_map(Data::values).map(text::write_value);
        [targets.map(|target| target.len()).sum(), 1]
    }

    async fn apply(&mut self, changes: &[Change]) -> Result<Applied, Error> {
        if changes.is_empty() {
            return Ok(Applied::default());
        }
        let writes = self.spell(changes).await?;
        let mut turn = self.server.turn().await;
        let before = self.reread(&mut turn).await?;
        let mut request = Changes::default();
        for (change, endpoint) in &writes {
            self.check_current(change, &before)?;
            request.add(before.sets.get(&change.key), endpoint.clone());
        }
        if let Err(failure) = turn.client.change(&request).await? {
            return Err(self.judge(&mut turn, changes, &before, failure).await);
        }
        let after = self.complete(&mut turn, &writes).await?;
        let mut applied = Applied::default();
        for (Change { key, .. }, endpoint) in writes {
            let data = endpoint.map(|endpoint| endpoint.data(key.kind));
            self.server.learn(key, data.as_ref(), &after);
            applied.sets.extend(data.map(|data| observed(key, data)));
        }
        Ok(applied)
    }
}

impl Zone {
    pub fn new(server: Arc<Server>, domain: Name) -> Self {
        Self {
            server,
            domain,
            adjustments: Adjustments::default(),
        }
    }

    async fn reread(&self, turn: &mut Turn<'_>) -> Result<Listing, Error> {
        turn.list(&self.domain, Instant::now()).await
    }

    async fn spell<'a>(&mut self, changes: &'a [Change]) -> Result<Vec<Write<'a>>, Error> {
        let mut writes = Vec::new();
        for change in changes {
            let (key, server) = (&change.key, &self.server);
            let is_allowed = server.filter.lock().allows(&key.name);
            // The provider may have been restarted with a wider filter.
            if !is_allowed && !server.negotiate().await?.allows(&key.name) {
                return Err(Error::Forbidden(format!(
                    "the webhook provider's domain filter leaves out {}; widen it",
                    key.name
                )));
            }
            let endpoint = match &change.after {
                Some(data) => Some(self.adjustments.endpoint(server, key, data).await?),
                None => None,
            };
            writes.push((change, endpoint));
        }
        Ok(writes)
    }

    fn check_current(&self, change: &Change, listing: &Listing) -> Result<(), Error> {
        let expected = change.before.as_ref().map(|set| &set.data);
        let mut found = self.server.data(listing, &change.key);
        if let Some((found, expected)) = found.as_mut().zip(expected) {
            found.ttl = found.ttl.or(expected.ttl);
        }
        if found.as_ref() != expected {
            let message = format!("{} is no longer as it was last read", change.key);
            return Err(Error::Stale(message));
        }
        Ok(())
    }

    /// A failure means what it says only if a listing shows that no change has taken effect.
    async fn judge(
        &self,
        turn: &mut Turn<'_>,
        changes: &[Change],
        before: &Listing,
        failure: Error,
    ) -> Error {
        let is_same = |after: &Listing, key: &Key| {
            self.server.data(after, key) == self.server.data(before, key)
        };
        match self.reread(turn).await {
            Ok(after) if changes.iter().all(|change| is_same(&after, &change.key)) => failure,
            _ => Error::Unavailable(format!("a change may be only partly in place: {failure}")),
        }
    }

    /// Reads an accepted write back, as far as the provider can be read.
    ///
    /// A provider that adds before it deletes can lose the new record in a change of type, because
    /// a DNS server ignores what clashes with a CNAME (RFC 2136, section 3.4.2.2). It is sent again.
    /// So is the removal of text that a provider lists bare, but then reads as zone-file syntax.
    async fn complete(&self, turn: &mut Turn<'_>, writes: &[Write<'_>]) -> Result<Listing, Error> {
        let Ok(after) = self.reread(turn).await else {
            return Ok(Listing::default());
        };
        let is_absent = |change: &Change| !after.sets.contains_key(&change.key);
        let is_vacated = |name: &Name| {
            let mut removals = writes.iter().filter(|(_, new)| new.is_none());
            removals.any(|(old, _)| old.key.name == *name && is_absent(old))
        };
        let mut lost = Changes::default();
        for (change, endpoint) in writes {
            if is_absent(change) && is_vacated(&change.key.name) {
                lost.add(None, endpoint.clone());
            } else if let Some(left) = leftover_text(change, &after) {
                lost.add(Some(&left), endpoint.clone());
            }
        }
        if lost.is_empty() {
            return Ok(after);
        }
        let sent = turn.client.change(&lost).await.flatten();
        sent.map_err(|error| Error::Unavailable(format!("a change is half done: {error}")))?;
        Ok(self.reread(turn).await.unwrap_or(after))
    }
}

/// A TXT set in which a value that the change removes is still listed, perhaps for want of quotes.
fn leftover_text(change: &Change, after: &Listing) -> Option<Set> {
    let Change { key, before, .. } = change;
    let set = after
        .sets
        .get(key)
        .filter(|_| key.kind == RecordType::Txt)?;
    let (listed, wanted) = (
        set.data(key.kind),
        change.after.as_ref().map_or(&[][..], Data::values),
    );
    let mut old = before.as_ref()?.data.values().iter();
    old.find(|value| !wanted.contains(value) && listed.values().contains(value))?;
    set.quoted()
}

fn observed(key: &Key, data: Data) -> Observed {
    Observed {
        key: key.clone(),
        data,
        handle: None,
        ids: Box::default(),
    }
}
