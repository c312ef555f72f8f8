//! One provider, shared by all the zones of its identity.
//!
//! ExternalDNS makes one call at a time and providers count on that, so callers take turns.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{Mutex as Queue, MutexGuard};
use tokio::time::Instant;
use zonewarden_rules::name::Name;
use zonewarden_rules::record::{Data, Key};

use super::client::Client;
use super::endpoint::{Endpoint, Sets};
use super::filter::Filter;
use crate::Error;

/// The latest listing, and when it was asked for.
type Latest = Option<(Instant, Vec<Endpoint>)>;

pub struct Server {
    pub client: Client,
    pub filter: Mutex<Arc<Filter>>,
    turns: Queue<Latest>,
    /// RRsets that were listed with another TTL or other properties than had just been written.
    quirks: Mutex<HashMap<Key, Quirk>>,
}

struct Quirk {
    written: Data,
    listed: Data,
}

/// The right to call the provider.
pub struct Turn<'a> {
    pub client: &'a Client,
    latest: MutexGuard<'a, Latest>,
}

/// One zone's part of a listing.
#[derive(Default)]
pub struct Listing {
    pub sets: Sets,
    /// The names that have records of other types, and those types.
    pub others: Vec<(Name, String)>,
}

impl Server {
    pub fn new(client: Client) -> Self {
        Self {
            client,
            filter: Mutex::default(),
            turns: Queue::default(),
            quirks: Mutex::default(),
        }
    }

    /// The wait ends, since turns come in order and each of their calls has a deadline.
    pub async fn turn(&self) -> Turn<'_> {
        Turn {
            client: &self.client,
            latest: self.turns.lock().await,
        }
    }

    pub async fn negotiate(&self) -> Result<Arc<Filter>, Error> {
        let offered = self.turn().await.client.negotiate().await?;
        let filter = Arc::new(Filter::new(offered.unwrap_or_default())?);
        *self.filter.lock() = filter.clone();
        Ok(filter)
    }

    /// An RRset's data. While it is listed as it was just after our write, it is what was written.
    pub fn data(&self, listing: &Listing, key: &Key) -> Option<Data> {
        let listed = listing.sets.get(key)?.data(key.kind);
        let quirks = self.quirks.lock();
        let quirk = quirks.get(key).filter(|quirk| quirk.listed == listed);
        Some(quirk.map_or(listed, |quirk| quirk.written.clone()))
    }

    /// Notes how a write reads back. Other values are never taken for a quirk.
    pub fn learn(&self, key: &Key, written: Option<&Data>, listing: &Listing) {
        let listed = listing.sets.get(key).map(|set| set.data(key.kind));
        let mut quirks = self.quirks.lock();
        match written.cloned().zip(listed) {
            Some((written, listed)) if written != listed && written.values() == listed.values() => {
                quirks.insert(key.clone(), Quirk { written, listed })
            }
            _ => quirks.remove(key),
        };
    }
}

impl Turn<'_> {
    /// A listing that began after `since`. Zones that waited for their turns together share one.
    pub async fn list(&mut self, domain: &Name, since: Instant) -> Result<Listing, Error> {
        let latest = match self.latest.take().filter(|(asked, _)| *asked > since) {
            Some(latest) => latest,
            None => (Instant::now(), self.client.records().await?),
        };
        let (_, endpoints) = self.latest.insert(latest);
        let mut listing = Listing::default();
        for endpoint in endpoints.iter().filter(|it| it.name().is_within(domain)) {
            match endpoint.key() {
                Some(key) => endpoint.clone().add_to(key, &mut listing.sets),
                None if endpoint.may_stand_beside_cname() => {}
                None => listing
                    .others
                    .push((endpoint.name(), endpoint.record_type.clone())),
            }
        }
        Ok(listing)
    }
}
