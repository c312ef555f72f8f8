//! Providers that only pretend to write.
//!
//! Reads go to the real provider, and show the pretended changes too. Every method of every trait is
//! spelled out here, so that a new one cannot reach a provider, or miss it, unnoticed.

#![deny(clippy::missing_trait_methods)]

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use async_trait::async_trait;
use kube::core::ApiResource;
use parking_lot::Mutex;
use serde_json::Value as Json;
use tokio::time::Instant;
use zonewarden_crds::identity::SecretKeyRef;
use zonewarden_rules::name::Name;
use zonewarden_rules::object::Labels;
use zonewarden_rules::observed::{Abilities, Change, Observed, Query, Snapshot};
use zonewarden_rules::preview::Effects;
use zonewarden_rules::record::{Data, Key};
use zonewarden_rules::zone::external::Binding;

use crate::{Account, Applied, Error, ExternalZone, IdentityError, Provider, Records, Zones};

/// What has been pretended at one provider.
#[derive(Clone, Default)]
pub struct Stage(Arc<Mutex<HashMap<Binding, Arc<Mutex<Scene>>>>>);

/// What has been pretended in one zone.
#[derive(Default)]
struct Scene {
    created: Option<ExternalZone>,
    deleted: bool,
    parameters: Option<Json>,
    /// From what the provider really holds to what it is said to hold.
    changes: BTreeMap<Name, BTreeMap<Key, Change>>,
}

/// Stands in for a provider or for one of its accounts.
struct Understudy<T: ?Sized> {
    real: Arc<T>,
    stage: Stage,
}

struct PretendedRecords {
    real: Box<dyn Records>,
    scene: Arc<Mutex<Scene>>,
    /// Otherwise the provider has no such zone to ask about.
    exists: bool,
}

impl Stage {
    pub fn wrap(&self, real: Arc<dyn Provider>) -> Arc<dyn Provider> {
        let stage = self.clone();
        Arc::new(Understudy { real, stage })
    }

    /// What would have been done to a zone. It is given out once.
    pub fn take(&self, binding: &Binding) -> Option<Effects> {
        let scene = self.0.lock().remove(binding)?;
        let scene = std::mem::take(&mut *scene.lock());
        let changes = scene.changes.into_values().flat_map(BTreeMap::into_values);
        Some(Effects {
            created: scene.created.is_some(),
            deleted: scene.deleted,
            parameters: scene.parameters,
            changes: changes.collect(),
        })
    }
}

impl Understudy<dyn Account> {
    fn scene(&self, zone: &str) -> Arc<Mutex<Scene>> {
        let binding = Binding {
            account: self.real.id().into(),
            zone: zone.into(),
        };
        self.stage.0.lock().entry(binding).or_default().clone()
    }

    /// The real zones, less those deleted and with those created.
    fn overlay(&self, mut zones: Vec<ExternalZone>) -> Vec<ExternalZone> {
        for (binding, scene) in self.stage.0.lock().iter() {
            if binding.account == self.real.id() {
                let scene = scene.lock();
                zones.extend(scene.created.clone());
                zones.retain(|zone| !(scene.deleted && zone.id == binding.zone));
            }
        }
        zones
    }
}

#[async_trait]
impl Provider for Understudy<dyn Provider> {
    fn manifest(&self) -> &'static str {
        self.real.manifest()
    }

    fn identity(&self) -> ApiResource {
        self.real.identity()
    }

    fn zone_id_field(&self) -> Option<&'static str> {
        self.real.zone_id_field()
    }

    fn secret_ref(&self, identity: &Json) -> Result<Option<SecretKeyRef>, IdentityError> {
        self.real.secret_ref(identity)
    }

    async fn complete(&self, identity: Json) -> Result<Json, IdentityError> {
        self.real.complete(identity).await
    }

    async fn connect(
        &self,
        identity: &Json,
        secret: &[u8],
    ) -> Result<Arc<dyn Account>, IdentityError> {
        let real = self.real.connect(identity, secret).await?;
        let stage = self.stage.clone();
        Ok(Arc::new(Understudy { real, stage }))
    }

    async fn connect_guest(
        &self,
        identity: &Json,
        secret: &[u8],
    ) -> Result<Arc<dyn Account>, IdentityError> {
        let real = self.real.connect_guest(identity, secret).await?;
        let stage = self.stage.clone();
        Ok(Arc::new(Understudy { real, stage }))
    }
}

#[async_trait]
impl Account for Understudy<dyn Account> {
    fn id(&self) -> &str {
        self.real.id()
    }

    fn shown(&self) -> Option<&str> {
        self.real.shown()
    }

    async fn check(&self) -> Result<(), IdentityError> {
        self.real.check().await
    }

    async fn find_zones(&self, domain: &Name) -> Result<Vec<ExternalZone>, Error> {
        let mut zones = self.overlay(self.real.find_zones(domain).await?);
        zones.retain(|zone| zone.domain == *domain);
        Ok(zones)
    }

    async fn all_zones(&self) -> Result<Option<Vec<ExternalZone>>, Error> {
        let zones = self.real.all_zones().await?;
        Ok(zones.map(|zones| self.overlay(zones)))
    }

    async fn tags(&self, zones: &[ExternalZone]) -> Result<Vec<Labels>, Error> {
        let exists = |zone: &ExternalZone| self.scene(&zone.id).lock().created.is_none();
        let real: Vec<_> = zones.iter().filter(|zone| exists(zone)).cloned().collect();
        let mut tags = self.real.tags(&real).await?.into_iter();
        let of = |zone| {
            exists(zone)
                .then(|| tags.next())
                .flatten()
                .unwrap_or_default()
        };
        Ok(zones.iter().map(of).collect())
    }

    fn zones(&self) -> Option<&dyn Zones> {
        self.real.zones().map(|_| self as &dyn Zones)
    }

    fn open(&self, zone: &ExternalZone) -> Box<dyn Records> {
        let scene = self.scene(&zone.id);
        let exists = scene.lock().created.is_none();
        Box::new(PretendedRecords {
            real: self.real.open(zone),
            scene,
            exists,
        })
    }
}

#[async_trait]
impl Zones for Understudy<dyn Account> {
    async fn get(&self, id: &str) -> Result<Option<ExternalZone>, Error> {
        let (created, deleted) = {
            let scene = self.scene(id);
            let scene = scene.lock();
            (scene.created.clone(), scene.deleted)
        };
        match self.real.zones() {
            Some(zones) if created.is_none() && !deleted => zones.get(id).await,
            _ => Ok(created.filter(|_| !deleted)),
        }
    }

    async fn create(&self, domain: &Name, token: &str) -> Result<ExternalZone, Error> {
        let zone = ExternalZone {
            id: token.into(),
            domain: domain.clone(),
            token: Some(token.into()),
            ..ExternalZone::default()
        };
        self.scene(&zone.id).lock().created = Some(zone.clone());
        Ok(zone)
    }

    async fn configure(&self, zone: &ExternalZone, parameters: &Json) -> Result<(), Error> {
        self.scene(&zone.id).lock().parameters = Some(parameters.clone());
        Ok(())
    }

    async fn delete(&self, zone: &ExternalZone) -> Result<(), Error> {
        self.scene(&zone.id).lock().deleted = true;
        Ok(())
    }
}

#[async_trait]
impl Records for PretendedRecords {
    fn abilities(&self) -> Abilities {
        self.real.abilities()
    }

    async fn list(&mut self) -> Result<Snapshot, Error> {
        let mut snapshot = match self.exists {
            true => self.real.list().await?,
            false => Snapshot::default(),
        };
        let scene = self.scene.lock();
        let changes = scene.changes.values().flat_map(BTreeMap::values);
        changes.for_each(|change| show(change, &mut snapshot));
        Ok(snapshot)
    }

    async fn read(&mut self, queries: &[Query]) -> Result<Option<Snapshot>, Error> {
        let reading = match self.exists {
            true => self.real.read(queries).await?,
            false => Some(Snapshot::default()),
        };
        let scene = self.scene.lock();
        Ok(reading.map(|mut snapshot| {
            let nodes = queries.iter().filter_map(|it| scene.changes.get(&it.name));
            let changes = nodes.flat_map(BTreeMap::values);
            changes.for_each(|change| show(change, &mut snapshot));
            snapshot
        }))
    }

    async fn is_unchanged(&mut self) -> Result<bool, Error> {
        Ok(!self.exists || self.real.is_unchanged().await?)
    }

    fn book_drift_check(&self) -> Instant {
        self.real.book_drift_check()
    }

    async fn prepare(&mut self, wanted: &[(&Key, &Data)]) -> Result<(), Error> {
        match self.exists {
            true => self.real.prepare(wanted).await,
            false => Ok(()),
        }
    }

    fn normalize(&self, key: &Key, data: &Data) -> Option<Data> {
        self.real.normalize(key, data)
    }

    fn capacity(&self) -> [usize; 2] {
        self.real.capacity()
    }

    fn weight(&self, change: &Change) -> [usize; 2] {
        self.real.weight(change)
    }

    async fn apply(&mut self, changes: &[Change]) -> Result<Applied, Error> {
        let mut scene = self.scene.lock();
        let mut sets = Vec::new();
        for change in changes {
            let node = scene.changes.entry(change.key.name.clone()).or_default();
            let net = node.entry(change.key.clone());
            let net = net.or_insert_with(|| change.clone());
            net.after.clone_from(&change.after);
            sets.extend(in_place(net));
        }
        Ok(Applied { sets, ticket: None })
    }

    async fn is_live(&mut self, _ticket: &str) -> Result<bool, Error> {
        Ok(true)
    }
}

/// The RRset that a change leaves. It keeps its record IDs, by which an adoption may name it.
fn in_place(change: &Change) -> Option<Observed> {
    let ids = change.before.as_ref().map(|before| before.ids.clone());
    Some(Observed {
        key: change.key.clone(),
        data: change.after.clone()?,
        handle: None,
        ids: ids.unwrap_or_default(),
    })
}

fn show(change: &Change, snapshot: &mut Snapshot) {
    match in_place(change) {
        Some(set) => snapshot.insert(set),
        None => snapshot.remove(&change.key),
    }
}
