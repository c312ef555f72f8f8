//! A provider with conditional transactions, as RFC 2136 has them. The books hold its zone.

use std::sync::Arc;

use async_trait::async_trait;
use kube::core::ApiResource;
use serde_json::Value as Json;
use zonewarden_crds::identity::SecretKeyRef;
use zonewarden_providers::rfc2136::Rfc2136;
use zonewarden_providers::{
    Account, Applied, Error, ExternalZone, IdentityError, Provider, Records,
};
use zonewarden_rules::name::Name;
use zonewarden_rules::observed::{Change, Observed, Snapshot};
use zonewarden_rules::record::{Data, Key};

use crate::books::clashes;
use crate::world::{Link, Lost, World};

#[async_trait]
impl Provider for Link {
    fn manifest(&self) -> &'static str {
        Rfc2136.manifest()
    }

    fn identity(&self) -> ApiResource {
        Rfc2136.identity()
    }

    fn secret_ref(&self, _: &Json) -> Result<Option<SecretKeyRef>, IdentityError> {
        Ok(None)
    }

    async fn connect(&self, _: &Json, _: &[u8]) -> Result<Arc<dyn Account>, IdentityError> {
        Ok(Arc::new(self.clone()))
    }
}

#[async_trait]
impl Account for Link {
    fn id(&self) -> &str {
        "model"
    }

    async fn check(&self) -> Result<(), IdentityError> {
        Ok(())
    }

    async fn find_zones(&self, domain: &Name) -> Result<Vec<ExternalZone>, Error> {
        let zone = ExternalZone {
            id: domain.to_string(),
            domain: domain.clone(),
            ..ExternalZone::default()
        };
        Ok(self.call(false, |_| vec![zone]).await?)
    }

    fn open(&self, _: &ExternalZone) -> Box<dyn Records> {
        Box::new(self.clone())
    }
}

#[async_trait]
impl Records for Link {
    async fn list(&mut self) -> Result<Snapshot, Error> {
        let list = |world: &mut World| {
            let mut snapshot = Snapshot::default();
            for (key, record) in &world.books.zone {
                snapshot.insert(observed(key, &record.data));
            }
            snapshot
        };
        Ok(self.call(false, list).await?)
    }

    fn capacity(&self) -> [usize; 2] {
        [8, 8]
    }

    fn weight(&self, _: &Change) -> [usize; 2] {
        [1, 1]
    }

    async fn apply(&mut self, changes: &[Change]) -> Result<Applied, Error> {
        self.call(true, |world| transact(world, changes)).await?
    }
}

fn transact(world: &mut World, changes: &[Change]) -> Result<Applied, Error> {
    let zone = &world.books.zone;
    for Change { key, before, after } in changes {
        let is_going = |key: &Key| {
            changes
                .iter()
                .any(|it| it.key == *key && it.after.is_none())
        };
        let created = changes
            .iter()
            .filter(|it| it.after.is_some())
            .map(|it| &it.key);
        let mut others = zone
            .keys()
            .chain(created)
            .filter(|other| *other != key && !is_going(other));
        let is_blocked = after.is_some() && others.any(|other| clashes(key, other));
        if is_blocked || zone.get(key).map(|it| &it.data) != before.as_ref().map(|it| &it.data) {
            return Err(Error::Stale(format!("{key} is not as expected")));
        }
    }
    for Change { key, after, .. } in changes {
        let after = after.as_ref().map_or("deleted".into(), Data::to_string);
        world.note(format!("  DNS {key} {after}"));
    }
    if let Err(why) = world.books.write(changes) {
        world.breach.get_or_insert(why);
    }
    let left = |change: &Change| Some(observed(&change.key, change.after.as_ref()?));
    Ok(Applied {
        sets: changes.iter().filter_map(left).collect(),
        ticket: None,
    })
}

fn observed(key: &Key, data: &Data) -> Observed {
    Observed {
        key: key.clone(),
        data: data.clone(),
        handle: None,
        ids: Box::default(),
    }
}

impl From<Lost> for Error {
    fn from(lost: Lost) -> Self {
        match lost {
            Lost::Request => Self::Unreachable("the request was lost".into()),
            Lost::Reply => Self::Unavailable("the reply was lost".into()),
        }
    }
}
