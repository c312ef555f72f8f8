//! The provider controller. One serves every built-in provider: a task for each identity checks
//! its credentials, and a worker for each ZoneUnit programs its zone.

mod bell;
mod identity;
mod outbox;
mod session;
mod worker;
mod zones;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use zonewarden_crds::reason::READY;
use zonewarden_rules::condition::State;
use zonewarden_rules::ledger::Slot;
use zonewarden_rules::name::Name;
use zonewarden_rules::object::ObjectKey;

use crate::Caches;
use crate::engine::Engine;
use bell::Bell;
use identity::{Access, Credentials};
use outbox::Outbox;

/// The index of a built-in provider, and one of its identities.
type IdentityKey = (usize, ObjectKey);

type DomainLock = tokio::sync::Mutex<()>;

pub struct Providers {
    workers: Mutex<HashMap<ObjectKey, Arc<Inbox>>>,
    identities: Mutex<HashMap<IdentityKey, Arc<Credentials>>>,
    outbox: Outbox,
    /// A lock for each account and domain that a worker is looking for a zone in.
    domains: Mutex<HashMap<(String, Name), Arc<DomainLock>>>,
    spawner: mpsc::UnboundedSender<BoxFuture<'static, ()>>,
}

/// How a zone's worker is told of work.
#[derive(Default)]
struct Inbox {
    names: Mutex<BTreeSet<Name>>,
    wakeup: Bell,
}

impl Providers {
    /// Also returns the future that owns every task. It ends if one of them panics.
    pub fn new() -> (Self, impl Future<Output = ()>) {
        let (spawner, mut spawned) = mpsc::unbounded_channel();
        let supervise = async move {
            let mut tasks = JoinSet::new();
            loop {
                tokio::select! {
                    Some(task) = spawned.recv() => drop(tasks.spawn(task)),
                    Some(ended) = tasks.join_next() => if ended.is_err() { return },
                    else => return,
                }
            }
        };
        let providers = Self {
            workers: Mutex::default(),
            identities: Mutex::default(),
            outbox: Outbox::default(),
            domains: Mutex::default(),
            spawner,
        };
        (providers, supervise)
    }

    /// Tells a ZoneUnit's worker of a change, starting one if need be. It retires by itself.
    pub fn track_unit(&self, engine: &Arc<Engine>, key: &ObjectKey) {
        let mut workers = self.workers.lock();
        let inbox = workers.entry(key.clone()).or_insert_with(|| {
            let inbox = Arc::<Inbox>::default();
            let _ = self
                .spawner
                .send(worker::run(engine.clone(), key.clone(), inbox.clone()).boxed());
            inbox
        });
        inbox.wakeup.notify_one();
    }

    /// The same for an identity.
    pub fn track_identity(&self, engine: &Arc<Engine>, provider: usize, key: &ObjectKey) {
        let key = (provider, key.clone());
        let mut identities = self.identities.lock();
        let credentials = identities.entry(key.clone()).or_insert_with(|| {
            let credentials = Arc::<Credentials>::default();
            let _ = self
                .spawner
                .send(identity::run(engine.clone(), key, credentials.clone()).boxed());
            credentials
        });
        credentials.wakeup.notify_one();
    }

    /// Has the entries at a name planned again.
    pub fn replan(&self, slot: &Slot) {
        if let Some(inbox) = self.workers.lock().get(&slot.zone) {
            inbox.names.lock().insert(slot.name.clone());
            inbox.wakeup.notify_one();
        }
    }

    pub fn wake(&self, zone: &ObjectKey) {
        if let Some(inbox) = self.workers.lock().get(zone) {
            inbox.wakeup.notify_one();
        }
    }

    /// An identity that is not checked yet, or a zone that is still being worked on.
    pub fn awaited(&self, caches: &Caches) -> Option<String> {
        let identities = self.identities.lock().clone();
        for ((provider, key), credentials) in identities {
            let store = &caches.built_in[provider].identities;
            let Access { account, trouble } = credentials.access.lock().clone();
            // The status is written after the workers are woken.
            let is_reported = store.get(&key).is_some_and(|identity| {
                let ready = State::find(&identity.status.conditions, READY);
                identity.status.observed_generation == Some(identity.metadata.generation)
                    && ready.is_some_and(|ready| ready.is_true() == trouble.is_none())
            });
            if !is_reported || (account.is_none() && trouble.is_none()) {
                return Some(format!("{} {key}", store.resource.kind));
            }
        }
        let workers = self.workers.lock();
        let busy = workers.iter().find(|(_, inbox)| !inbox.wakeup.is_resting());
        busy.map(|(key, _)| format!("Zone {key}"))
    }

    fn wake_all(&self) {
        self.workers
            .lock()
            .values()
            .for_each(|inbox| inbox.wakeup.notify_one());
    }

    fn credentials(&self, key: &IdentityKey) -> Option<Arc<Credentials>> {
        self.identities.lock().get(key).cloned()
    }
}
