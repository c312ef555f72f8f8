//! What strangers do to the zone and the ledger, and what befalls the replicas.

use std::sync::atomic::Ordering;

use serde_json::Value as Json;
use zonewarden_controllers::rehearsal::objects::Edit;
use zonewarden_crds::RecordType::{A, Cname, Txt};
use zonewarden_rig::{Manifest, object};
use zonewarden_rules::name::Name;
use zonewarden_rules::record::Data;

use super::Story;
use crate::books::{Record, clashes};
use crate::replica::Replica;

impl Story {
    /// Someone else creates a record where there is room, or removes one of their own.
    pub(super) fn foreign_write(&mut self) {
        let key = self.any_key(&[A, A, Cname, Txt]);
        let data = Data::new(Some(300), vec![self.fresh(key.kind)], None);
        self.touch(&key.name);
        let world = &mut *self.world.lock();
        let zone = &mut world.books.zone;
        let theirs = zone
            .iter()
            .find(|(other, record)| other.name == key.name && record.is_foreign);
        if let Some(key) = theirs.map(|(key, _)| key.clone()) {
            zone.remove(&key);
            world.note(format!("someone removes their {key}"));
        } else if !self.robbed.contains(&key.name) && !zone.keys().any(|other| clashes(&key, other))
        {
            let line = format!("someone creates {key} {data}");
            zone.insert(
                key,
                Record {
                    data,
                    is_foreign: true,
                },
            );
            world.note(line);
        }
    }

    /// Someone changes or removes a record of ours.
    pub(super) fn tamper(&mut self) {
        let key = self.any_key(&[A, A, Cname, Txt]);
        let data = Data::new(Some(300), vec![self.fresh(key.kind)], None);
        let data = self.one_in(2).then_some(data);
        self.touch(&key.name);
        let world = &mut *self.world.lock();
        if world
            .books
            .zone
            .get(&key)
            .is_some_and(|record| !record.is_foreign)
        {
            world.note(format!("someone makes our {key} {data:?}"));
            world.books.loose.insert(key.name.clone());
            world.books.zone.remove(&key);
            match data {
                Some(data) => drop(world.books.zone.insert(
                    key,
                    Record {
                        data,
                        is_foreign: false,
                    },
                )),
                None => drop(self.robbed.insert(key.name)),
            }
        }
    }

    pub(super) fn lose_entry(&mut self) {
        let world = &mut *self.world.lock();
        let Some(entry) = world.rng.choice(world.api.all(&self.site.ledger())) else {
            return;
        };
        let name = Name::from_dotted(entry.text("/spec/endpoint/dnsName"));
        world.note(format!("someone deletes the entry {}", entry.name()));
        assert!(world.api.edit(&entry, Edit::Delete(Json::Null)));
        for claim in world
            .books
            .claims
            .iter_mut()
            .filter(|claim| claim.key.name == name)
        {
            claim.may_yield = true;
        }
        world.books.loose.insert(name);
    }

    pub(super) fn doom(&mut self) {
        let world = &mut *self.world.lock();
        world.doom = Some(world.rng.u32(..6));
    }

    pub(super) async fn mishap(&mut self) {
        let (index, what) = (
            self.pick(&[0, 1]),
            self.pick(&["kill", "terminate", "cut", "lease"]),
        );
        self.note(format!("{what} {index}"));
        let place = &mut self.replicas[index];
        match (what, place.as_mut()) {
            ("cut", Some(replica)) => return replica.link.is_cut.store(true, Ordering::Relaxed),
            ("terminate", Some(replica)) => replica.terminate().await,
            ("lease", _) => {
                let lease = object(
                    "coordination.k8s.io/v1",
                    "Lease",
                    &self.site.namespace,
                    "zonewarden",
                );
                self.world.lock().api.edit(&lease, Edit::Delete(Json::Null));
            }
            _ => {}
        }
        *place = None;
        if what == "lease" {
            self.revive();
        }
    }

    /// Mends the links, and starts what is not running: in its old place, or as a new Pod.
    pub(super) fn revive(&mut self) {
        for index in 0..self.replicas.len() {
            match &self.replicas[index] {
                Some(replica) if !replica.is_dead() => {
                    replica.link.is_cut.store(false, Ordering::Relaxed)
                }
                _ => {
                    let identity = format!("{index}{}", self.pick(&["a", "b"]));
                    self.note(format!("start {identity}"));
                    self.replicas[index] =
                        Some(Replica::start(&self.world, identity, self.is_picky));
                }
            }
        }
    }
}
