//! The records of one zone, read and written one RRset at a time.
//!
//! If the vendor refuses a change, the call's earlier ones are taken back. So `apply` takes effect
//! whole or not at all, unless it ends as `Unavailable`.

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream};
use zonewarden_crds::RecordType::{self, *};
use zonewarden_rules::name::Name;
use zonewarden_rules::observed::{Abilities, Change, Observed, Query, Snapshot};
use zonewarden_rules::record::{Data, Key, Value};

use super::client::{Client, Held, Verb};
use super::record;
use super::vendors::Quirk;
use super::write::{self, before, values};
use crate::{Applied, Error, Records};

const READS_AT_ONCE: usize = 4;
/// A change of type with its markers fits, and a refusal has little to take back.
const CHANGES_PER_CALL: usize = 8;
/// For data with no TTL: a marker's, or that of an RRset to put back whose TTL was never known.
const DEFAULT_TTL: u32 = 300;

pub struct Zone {
    client: Client,
    domain: Name,
}

#[async_trait]
impl Records for Zone {
    fn abilities(&self) -> Abilities {
        Abilities {
            lists: false,
            transacts: false,
            shows_ttl: false,
        }
    }

    async fn list(&mut self) -> Result<Snapshot, Error> {
        self.prove().await.map(|_| Snapshot::default())
    }

    async fn read(&mut self, queries: &[Query]) -> Result<Option<Snapshot>, Error> {
        let mut keys = Vec::new();
        for Query { name, kinds } in queries {
            let known = kinds.iter().filter(|kind| record::kind(**kind).is_ok());
            keys.extend(known.map(|&kind| Key {
                name: name.clone(),
                kind,
                set_id: None,
            }));
        }
        keys.sort();
        keys.dedup();
        let mut snapshot = Snapshot::default();
        for (key, held) in self.get_all(keys).await? {
            match held {
                Held::Values(values) if values.is_empty() => {}
                Held::Values(values) => {
                    snapshot.insert(observed(key, Data::new(None, values, None)))
                }
                // With no values it is there, and equal to nothing that anyone wants.
                Held::Unreadable => snapshot.insert(observed(key, Data::default())),
            }
        }
        Ok(Some(snapshot))
    }

    fn normalize(&self, _key: &Key, data: &Data) -> Option<Data> {
        record::normalize(data)
    }

    fn capacity(&self) -> [usize; 2] {
        [CHANGES_PER_CALL; 2]
    }

    fn weight(&self, _change: &Change) -> [usize; 2] {
        [1, 1]
    }

    async fn apply(&mut self, changes: &[Change]) -> Result<Applied, Error> {
        for change in changes {
            write::check(self.client.vendor, &self.domain, change)?;
        }
        self.expect(changes).await?;
        let ordered = write::order(changes);
        for (index, change) in ordered.iter().enumerate() {
            let (from, to) = (values(before(change)), change.after.as_ref());
            if let Err(error) = self.turn(&change.key, from, to).await {
                return Err(self.abandon(&ordered[..index], change, error).await);
            }
        }
        let left = |change: &Change| Some(observed(change.key.clone(), change.after.clone()?));
        Ok(Applied {
            sets: changes.iter().filter_map(left).collect(),
            ticket: None,
        })
    }
}

impl Zone {
    pub fn new(client: Client, domain: Name) -> Self {
        Self { client, domain }
    }

    /// Shows that the zone is there and can be read, and gives its name servers where the vendor
    /// keeps them as records.
    pub async fn prove(&self) -> Result<Vec<String>, Error> {
        let (domain, vendor) = (&self.domain, self.client.vendor);
        let servers = match self.get(domain, Ns).await? {
            Held::Values(servers) if !vendor.has(Quirk::UnsureApex) => servers,
            _ => Vec::new(),
        };
        if !servers.is_empty() || !vendor.has(Quirk::HidesMissingZone) {
            return Ok(servers.iter().map(Value::to_string).collect());
        }
        for kind in [A, Mx, Txt, Aaaa, Caa] {
            if !is_absent(&self.get(domain, kind).await?) {
                return Ok(Vec::new());
            }
        }
        Err(Error::NoZone(format!(
            "{} shows no record at the apex of {domain}, so the zone counts as missing; \
             create it there, with at least one such record",
            vendor.name
        )))
    }

    async fn get(&self, name: &Name, kind: RecordType) -> Result<Held, Error> {
        // The crate's futures hold the state of all its backends, which is too much for a stack.
        Box::pin(self.client.get(&self.domain, name, kind)).await
    }

    async fn get_all(&self, keys: Vec<Key>) -> Result<Vec<(Key, Held)>, Error> {
        let read = |key: Key| async move {
            let held = self.get(&key.name, key.kind).await?;
            Ok::<_, Error>((key, held))
        };
        let reads = stream::iter(keys).map(read).buffered(READS_AT_ONCE);
        let all: Vec<(Key, Held)> = reads.try_collect().await?;
        if self.client.vendor.has(Quirk::HidesMissingZone)
            && all.iter().any(|(_, held)| is_absent(held))
        {
            self.prove().await?;
        }
        Ok(all)
    }

    /// Stands in for a condition on the writes. TTLs cannot be read, so only values count.
    async fn expect(&self, changes: &[Change]) -> Result<(), Error> {
        let keys = changes.iter().map(|change| change.key.clone()).collect();
        for (change, (key, held)) in changes.iter().zip(self.get_all(keys).await?) {
            if held != expected(change) {
                return Err(Error::Stale(format!(
                    "{key} at {} is no longer as it was last read",
                    self.client.vendor.name
                )));
            }
        }
        Ok(())
    }

    async fn turn(&self, key: &Key, from: &[Value], to: Option<&Data>) -> Result<(), Error> {
        let (client, domain) = (&self.client, &self.domain);
        let ttl = to.and_then(|data| data.ttl).unwrap_or(DEFAULT_TTL);
        let steps = write::steps(client.vendor, key.kind, from, values(to));
        for step in &steps {
            client.write(domain, key, step, ttl).await?;
        }
        // The crate finds a record by its spelling, and says nothing if the vendor's is another.
        if let Some((Verb::Remove, removed)) = steps.last()
            && let Held::Values(now) = self.get(&key.name, key.kind).await?
            && removed.iter().any(|value| now.contains(value))
        {
            let whole = (Verb::Set, values(to).to_vec());
            client.write(domain, key, &whole, ttl).await?;
        }
        Ok(())
    }

    /// The error of a call in which `failed` did not go through after `done` did.
    async fn abandon(&self, done: &[&Change], failed: &Change, error: Error) -> Error {
        // That write may yet take effect, so only a later reading can tell what is left to do.
        if matches!(error, Error::Unavailable(_)) {
            return error;
        }
        match self.take_back(done, failed).await {
            Ok(()) => error,
            Err(second) => Error::Unavailable(format!(
                "{error}; what had been written by then may still be in place: {second}"
            )),
        }
    }

    async fn take_back(&self, done: &[&Change], failed: &Change) -> Result<(), Error> {
        let now = self.get(&failed.key.name, failed.key.kind).await?;
        let (old, new) = (values(before(failed)), values(failed.after.as_ref()));
        // Anything but a part of this change is someone else's write, which may be why it failed.
        let is_part = |now: &[Value]| {
            now.iter().all(|it| old.contains(it) || new.contains(it))
                && (failed.before.is_some() || now != new)
        };
        let half_done = match &now {
            Held::Values(values) if now != expected(failed) && is_part(values) => {
                Some((failed, &values[..]))
            }
            _ => None,
        };
        let mut undo: Vec<(&Change, &[Value])> = Vec::new();
        undo.extend(half_done);
        for &change in done.iter().rev() {
            undo.push((change, values(change.after.as_ref())));
        }
        for (change, from) in undo {
            if expected(change) == Held::Unreadable {
                let message = format!("{} had values that cannot be written", change.key);
                return Err(Error::Unavailable(message));
            }
            self.turn(&change.key, from, before(change)).await?;
        }
        Ok(())
    }
}

fn is_absent(held: &Held) -> bool {
    matches!(held, Held::Values(values) if values.is_empty())
}

fn expected(change: &Change) -> Held {
    match before(change) {
        Some(data) if data.values().is_empty() => Held::Unreadable,
        data => Held::Values(values(data).to_vec()),
    }
}

fn observed(key: Key, data: Data) -> Observed {
    Observed {
        key,
        data,
        handle: None,
        ids: Box::default(),
    }
}
