//! One kind in the cluster: its watch, its cache, and the writes that keep the cache current.

mod cache;
mod feed;
mod raw;
mod write;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use kube::core::ApiResource;
use kube::runtime::watcher::{self, Event};
use kube::{Api, Client};
use parking_lot::RwLock;
use tokio::time::Instant;
use zonewarden_rules::ledger::Slot;
use zonewarden_rules::name::Name;
use zonewarden_rules::object::ObjectKey;
use zonewarden_rules::plan::batch::backoff;

pub use cache::Cached;
use cache::{Cache, Change};
pub use feed::Feed;
use raw::Raw;
pub use write::{Error, timed};

type Listener<T> = Box<dyn Fn(Option<&T>, Option<&T>) + Send + Sync>;

/// Gives the cached form of an object from its JSON and its previous form, or nothing to leave it out.
type Reader<T> = Box<dyn Fn(&str, Option<&T>) -> Result<Option<T>, String> + Send + Sync>;

/// What follows a failure of the watch.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Recovery {
    Resume,
    /// A resumed watch gives no sign of having caught up, and a list does.
    Relist,
}

pub struct Store<T> {
    reader: Reader<T>,
    client: Client,
    pub resource: ApiResource,
    namespace: Option<String>,
    selector: String,
    /// Objects in one page of a list. A page is in memory several times over while it is read.
    page: u32,
    cache: RwLock<Cache<T>>,
    listener: RwLock<Option<Listener<T>>>,
    pub feed: Feed,
}

impl<T: Cached> Store<T> {
    pub fn reading(
        client: &Client,
        resource: ApiResource,
        reader: impl Fn(&str, Option<&T>) -> Result<Option<T>, String> + Send + Sync + 'static,
    ) -> Self {
        Self {
            reader: Box::new(reader),
            client: client.clone(),
            feed: Feed::new(&resource.plural),
            resource,
            namespace: None,
            selector: String::new(),
            page: 250,
            cache: RwLock::default(),
            listener: RwLock::default(),
        }
    }

    /// Narrows the watch to one namespace and a label selector.
    pub fn within(self, namespace: Option<&str>, selector: String) -> Self {
        Self {
            namespace: namespace.map(Into::into),
            selector,
            ..self
        }
    }

    /// For a kind whose objects may be large, and mostly of no interest.
    pub fn in_small_pages(self) -> Self {
        Self { page: 50, ..self }
    }

    /// Has `listener` told of each change, with the object before and after it.
    pub fn listen(&self, listener: impl Fn(Option<&T>, Option<&T>) + Send + Sync + 'static) {
        *self.listener.write() = Some(Box::new(listener));
    }

    pub fn get(&self, key: &ObjectKey) -> Option<Arc<T>> {
        self.cache.read().objects.get(key).cloned()
    }

    pub fn all(&self) -> Vec<Arc<T>> {
        self.cache.read().objects.values().cloned().collect()
    }

    pub fn filter(&self, wanted: impl Fn(&T) -> bool) -> Vec<Arc<T>> {
        self.cache
            .read()
            .objects
            .values()
            .filter(|object| wanted(object))
            .cloned()
            .collect()
    }

    pub fn in_namespace(&self, namespace: &str) -> Vec<Arc<T>> {
        let cache = self.cache.read();
        let from = cache.objects.range(ObjectKey::new(namespace, "")..);
        from.take_while(|(key, _)| *key.namespace == *namespace)
            .map(|(_, object)| object.clone())
            .collect()
    }

    pub fn at(&self, slot: &Slot) -> Vec<Arc<T>> {
        self.cache
            .read()
            .slots
            .get(slot)
            .cloned()
            .unwrap_or_default()
    }

    /// The first thing that `visit` finds among the slots at and below `top`.
    pub fn find_below<R>(
        &self,
        top: &Slot,
        mut visit: impl FnMut(&Slot, &[Arc<T>]) -> Option<R>,
    ) -> Option<R> {
        let cache = self.cache.read();
        let mut below = cache
            .slots
            .range(top..)
            .take_while(|(slot, _)| slot.zone == top.zone && slot.name.is_within(&top.name));
        below.find_map(|(slot, objects)| visit(slot, objects))
    }

    /// The objects at and below `top`.
    pub fn below(&self, top: &Slot) -> Vec<Arc<T>> {
        let mut all = Vec::new();
        self.find_below(top, |_, objects| {
            all.extend_from_slice(objects);
            None::<()>
        });
        all
    }

    /// Whether more than one zone has objects.
    pub fn spans_zones(&self) -> bool {
        self.cache.read().spans_zones()
    }

    /// The names in a zone that have objects.
    pub fn names(&self, zone: &ObjectKey) -> Vec<Name> {
        let mut all = Vec::new();
        self.find_below(&Slot::apex(zone), |slot, _| {
            all.push(slot.name.clone());
            None::<()>
        });
        all
    }

    /// Keeps the cache current, for ever. While the watch is broken the cache stays as it was.
    pub async fn watch(&self, recovery: Recovery) {
        loop {
            tokio::select! { () = self.list_and_watch(recovery) => {}
                () = self.feed.relist_wanted() => {}
            }
        }
    }

    async fn list_and_watch(&self, recovery: Recovery) {
        let api: Api<Raw> = match &self.namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, &self.resource),
            None => Api::all_with(self.client.clone(), &self.resource),
        };
        let mut events = watcher::watcher(
            api,
            watcher::Config::default()
                .labels(&self.selector)
                .page_size(self.page),
        )
        .boxed();
        let mut listed = BTreeMap::new();
        let (mut failures, mut began) = (0, Instant::now());
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => {
                    listed.clear();
                    began = Instant::now();
                    self.cache.write().start_list();
                }
                Ok(Event::InitApply(raw)) => {
                    self.feed.note_answering();
                    listed.extend(self.read(&raw).map(|object| (object.meta().key(), object)))
                }
                Ok(Event::InitDone) => {
                    failures = 0;
                    self.change(|cache| cache.finish_list(std::mem::take(&mut listed)));
                    self.feed.note_listed(began);
                }
                Ok(Event::Apply(raw)) => match self.read(&raw) {
                    Some(object) => self.change(|cache| cache.watched(object)),
                    None => {
                        self.change(|cache| cache.watched_removal(&raw.key(), "", raw.version()))
                    }
                },
                Ok(Event::Delete(raw)) => {
                    self.change(|cache| cache.watched_removal(&raw.key(), raw.uid(), raw.version()))
                }
                Err(error) => {
                    failures += 1;
                    self.report(&error);
                    if recovery == Recovery::Relist
                        && !matches!(error, watcher::Error::InitialListFailed(_))
                    {
                        return tokio::time::sleep(Duration::from_secs(1)).await;
                    }
                    tokio::time::sleep(backoff(
                        failures,
                        Duration::from_millis(100),
                        Duration::from_secs(5),
                    ))
                    .await;
                }
            }
            self.feed.note_delivered(self.cache.read().watermark);
        }
    }

    fn report(&self, error: &watcher::Error) {
        let ApiResource { plural, group, .. } = &self.resource;
        let why = match error {
            watcher::Error::InitialListFailed(kube::Error::Api(status)) if status.code == 404 => {
                format!("the CRD {plural}.{group} is not installed")
            }
            watcher::Error::InitialListFailed(kube::Error::Api(status)) => {
                format!("cannot list {plural}: {}", status.message)
            }
            other => format!("cannot watch {plural}: {other}"),
        };
        tracing::warn!("{why}");
        if let watcher::Error::InitialListFailed(kube::Error::Api(status))
        | watcher::Error::WatchStartFailed(kube::Error::Api(status))
        | watcher::Error::WatchFailed(kube::Error::Api(status))
        | watcher::Error::WatchError(status) = error
            && status.code == 404
        {
            self.feed.note_unserved();
        }
        self.feed.note_trouble(why);
    }

    /// An unreadable object counts as absent, which never deletes anything.
    fn read(&self, raw: &Raw) -> Option<Arc<T>> {
        let previous = self.get(&raw.key());
        if previous.as_ref().is_some_and(|cached| {
            cached.meta().resource_version == raw.version() && *cached.meta().uid == *raw.uid()
        }) {
            return previous;
        }
        let read = (self.reader)(raw.json(), previous.as_deref());
        let (kind, object) = (&self.resource.kind, raw.key());
        let warn = |why| tracing::warn!(kind, %object, "ignoring an unreadable object: {why}");
        read.map_err(warn).ok().flatten().map(Arc::new)
    }

    fn change<C: IntoIterator<Item = Change<T>>>(&self, edit: impl FnOnce(&mut Cache<T>) -> C) {
        let changes = edit(&mut self.cache.write());
        if let Some(listener) = &*self.listener.read() {
            changes
                .into_iter()
                .for_each(|(old, new)| listener(old.as_deref(), new.as_deref()));
        }
    }
}
