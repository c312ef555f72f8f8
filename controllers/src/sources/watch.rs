//! The watches on the kinds that sources read. A kind may come and go with its CRD, and is watched
//! at whichever of its versions the cluster serves.

use std::sync::Arc;
use std::time::Duration;

use kube::Client;
use kube::core::{ApiResource, GroupVersion};
use parking_lot::{RecursiveRwLock, RwLock};
use tokio::time::Instant;
use zonewarden_rules::ledger::{Holder, Slot};
use zonewarden_rules::object::{Meta, ObjectKey};
use zonewarden_rules::registry;
use zonewarden_sources::{Object, Resource, Sources};

use crate::store::{Cached, Error, Recovery, Store, timed};

/// How often to look for a kind that is not served.
const DISCOVERY: Duration = Duration::from_secs(3);

pub enum News<'a> {
    /// A kind has been listed, has stopped being current, or is no longer served.
    Kind,
    Object {
        resource: usize,
        old: Option<&'a Object>,
        new: Option<&'a Object>,
    },
}

type Listener = Box<dyn Fn(News<'_>) + Send + Sync>;

#[derive(Clone, Default)]
pub enum Watch {
    #[default]
    Unknown,
    NotServed,
    Served {
        store: Arc<Store<Object>>,
        namespaced: bool,
    },
}

pub struct Watches {
    pub sources: Sources,
    client: Client,
    /// A cluster-scoped object counts as this namespace's.
    home: Arc<str>,
    watches: Vec<RwLock<Watch>>,
    listener: RecursiveRwLock<Option<Listener>>,
}

impl Cached for Object {
    fn meta(&self) -> &Meta {
        &self.metadata
    }

    fn slot(&self) -> Option<Slot> {
        self.group().as_ref().map(Slot::apex)
    }
}

impl Watches {
    pub fn new(client: &Client, sources: Sources, home: &str) -> Self {
        let watches = sources
            .resources()
            .iter()
            .map(|_| RwLock::default())
            .collect();
        Self {
            sources,
            client: client.clone(),
            home: home.into(),
            watches,
            listener: RecursiveRwLock::default(),
        }
    }

    pub fn listen(&self, listener: impl Fn(News<'_>) + Send + Sync + 'static) {
        *self.listener.write() = Some(Box::new(listener));
    }

    pub fn state(&self, resource: usize) -> Watch {
        self.watches[resource].read().clone()
    }

    /// A kind's cache, once it is complete.
    pub fn listed(&self, resource: usize) -> Option<Arc<Store<Object>>> {
        match self.state(resource) {
            Watch::Served { store, .. } if store.feed.readiness(true).is_ok() => Some(store),
            _ => None,
        }
    }

    /// Whether a kind's cache shows what there is now. For a kind that is not served, that is nothing.
    pub fn is_current(&self, resource: usize) -> bool {
        match self.state(resource) {
            Watch::Unknown => false,
            Watch::NotServed => true,
            Watch::Served { store, .. } => store.feed.is_current(),
        }
    }

    /// Has every kind listed again that was last listed before `since`. A new leader's sources wait
    /// for that; its RecordSets need not.
    pub fn outdate(&self, since: Instant) {
        (0..self.watches.len())
            .filter_map(|resource| self.listed(resource))
            .for_each(|store| store.feed.outdate(since));
    }

    /// What keeps a kind that is served from being read. One that is not served may come later.
    pub fn troubles(&self) -> impl Iterator<Item = String> {
        (0..self.watches.len()).filter_map(|resource| match self.state(resource) {
            Watch::Served { store, .. } => store.feed.readiness(false).err(),
            _ => None,
        })
    }

    /// The holder that an object of a publishing kind is.
    pub fn holder(&self, resource: usize, key: &ObjectKey) -> Option<Holder> {
        let kind =
            zonewarden_rules::shared::text(self.sources.resources()[resource].source.as_deref()?);
        let namespace = if key.namespace.is_empty() {
            &self.home
        } else {
            &key.namespace
        };
        Some(Holder {
            key: ObjectKey {
                namespace: namespace.clone(),
                name: key.name.clone(),
            },
            kind,
        })
    }

    /// The kind that a holder is of, if it is a source's.
    pub fn resource_of(&self, holder: &Holder) -> Option<usize> {
        self.sources
            .resources()
            .iter()
            .position(|resource| resource.source.as_deref() == Some(&*holder.kind))
    }

    /// What a TXT marker calls a holder.
    pub fn marker_resource(&self, holder: &Holder) -> Option<String> {
        match self.state(self.resource_of(holder)?) {
            Watch::Served { store, namespaced } => {
                registry::resource(holder, &store.resource.kind, namespaced)
            }
            _ => None,
        }
    }

    /// Reads a holder live.
    pub async fn refresh(&self, holder: &Holder) -> Result<(), Error> {
        match self
            .resource_of(holder)
            .map(|resource| self.state(resource))
        {
            Some(Watch::Served {
                store,
                namespaced: true,
            }) => store.refresh_any(&holder.key).await,
            Some(Watch::Served { store, .. }) => {
                store
                    .refresh_any(&ObjectKey::global(&holder.key.name))
                    .await
            }
            _ => Ok(()),
        }
    }

    /// Follows one kind, for ever.
    pub async fn follow(self: Arc<Self>, index: usize) {
        let resource = &self.sources.resources()[index];
        loop {
            match self.discover(resource).await {
                Ok(Some((served, namespaced))) => {
                    self.clone().watch(index, served, namespaced).await
                }
                Ok(None) if matches!(self.state(index), Watch::NotServed) => {}
                Ok(None) => {
                    tracing::warn!(
                        resource.plural,
                        resource.group,
                        "the cluster does not serve this kind; waiting for it"
                    );
                    *self.watches[index].write() = Watch::NotServed;
                    self.tell(News::Kind);
                }
                Err(error) => tracing::warn!(resource.plural, %error, "cannot look this kind up"),
            }
            tokio::time::sleep(DISCOVERY).await;
        }
    }

    /// The kind at the best version that is served, and whether it is namespaced.
    pub async fn discover(
        &self,
        resource: &Resource,
    ) -> Result<Option<(ApiResource, bool)>, Error> {
        for version in &resource.versions {
            let api_version = GroupVersion::gv(&resource.group, version).api_version();
            let list = match resource.group.as_str() {
                "" => timed(self.client.list_core_api_resources(&api_version)).await,
                _ => timed(self.client.list_api_group_resources(&api_version)).await,
            };
            let found = match list {
                Ok(list) => list
                    .resources
                    .into_iter()
                    .find(|served| served.name == resource.plural),
                Err(Error::NotFound(_)) => None,
                Err(error) => return Err(error),
            };
            if let Some(found) = found {
                let served = ApiResource {
                    group: resource.group.clone(),
                    version: version.clone(),
                    api_version,
                    kind: found.kind,
                    plural: found.name,
                };
                return Ok(Some((served, found.namespaced)));
            }
        }
        Ok(None)
    }

    /// Returns when this version is no longer served.
    async fn watch(self: Arc<Self>, index: usize, served: ApiResource, namespaced: bool) {
        let resource = &self.sources.resources()[index];
        // The store is kept in `self`, which a dry run must be able to drop after each pass.
        let (reader, names) = (Arc::downgrade(&self), served.clone());
        let store = Store::reading(&self.client, served, move |json, _| {
            let reader = reader.upgrade().ok_or("the watch has ended")?;
            Ok(reader
                .sources
                .read(index, &names.kind, &names.api_version, json))
        });
        let store = Arc::new(store.in_small_pages().within(
            resource.namespace.as_deref().filter(|_| namespaced),
            resource.label_selector.clone(),
        ));
        let listener = Arc::downgrade(&self);
        store.listen(move |old, new| {
            if let Some(listener) = listener.upgrade() {
                listener.tell(News::Object {
                    resource: index,
                    old,
                    new,
                });
            }
        });
        *self.watches[index].write() = Watch::Served {
            store: store.clone(),
            namespaced,
        };
        let follow_state = async {
            for wanted in [true, false].into_iter().cycle() {
                self.tell(News::Kind);
                store.feed.until_current(wanted).await;
            }
        };
        tokio::select! {
            () = store.watch(Recovery::Relist) => {}
            () = store.feed.unserved() => {}
            () = follow_state => {}
        }
    }

    fn tell(&self, news: News<'_>) {
        if let Some(listener) = &*self.listener.read() {
            listener(news);
        }
    }
}
