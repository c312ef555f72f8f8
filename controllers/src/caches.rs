//! Everything that is watched. Every replica keeps these, because the webhook answers from them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use futures::future::join_all;
use k8s_openapi::api::core::v1::Namespace;
use kube::Client;
use kube::core::ApiResource;
use serde::de::DeserializeOwned;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};
use zonewarden_crds as crds;
use zonewarden_rules::admission::{Source, World};
use zonewarden_rules::ledger::{Entry, Legacy, Slot, ZONE_NAMESPACE_LABEL};
use zonewarden_rules::name::Name;
use zonewarden_rules::object::{Bare, Class, Identity, Meta, ObjectKey, RecordSet, Unit};
use zonewarden_rules::provider::{Provider, ProviderObject};
use zonewarden_rules::registry::Kind;
use zonewarden_rules::zone::Zone;
use zonewarden_rules::{class, record_set};
use zonewarden_sources::Sources;

use crate::Settings;
use crate::sources::Watches;
use crate::store::{Cached, Feed, Recovery, Store};

pub struct Caches {
    pub(crate) providers: Arc<Store<Provider>>,
    pub(crate) classes: Arc<Store<Class>>,
    pub(crate) zones: Arc<Store<Zone>>,
    pub(crate) record_sets: Arc<Store<RecordSet>>,
    pub(crate) units: Arc<Store<Unit>>,
    pub(crate) entries: Arc<Store<Entry>>,
    /// ExternalDNS's DNSRecords, under `--registry=crd`.
    pub(crate) legacy: Option<Arc<Store<Legacy>>>,
    pub(crate) namespaces: Arc<Store<Bare>>,
    pub(crate) built_in: Vec<BuiltIn>,
    /// Whether another replica holds the Lease.
    pub(crate) is_following: AtomicBool,
    pub(crate) sources: Arc<Watches>,
}

/// A provider that is compiled in.
pub(crate) struct BuiltIn {
    pub adapter: Arc<dyn zonewarden_providers::Provider>,
    /// Counts instead of the Provider object in the cluster, which anyone may have edited.
    pub rules: Arc<Provider>,
    pub controller_name: String,
    pub identities: Arc<Store<Identity>>,
}

#[derive(Debug, thiserror::Error)]
#[error("a built-in Provider is invalid: {0}")]
pub struct InvalidBuiltIn(String);

impl Caches {
    pub fn new(
        client: &Client,
        settings: &Settings,
        adapters: Vec<Arc<dyn zonewarden_providers::Provider>>,
        sources: Sources,
    ) -> Result<Self, InvalidBuiltIn> {
        fn store<K: kube::Resource<DynamicType = ()>, T: Cached>(
            client: &Client,
            read: fn(&str, Option<&T>) -> Result<T, String>,
        ) -> Store<T> {
            Store::reading(
                client,
                ApiResource::erase::<K>(&()),
                move |json, previous| read(json, previous).map(Some),
            )
        }
        let built_in = adapters.into_iter().map(|adapter| {
            let rules = zonewarden_providers::rules(&*adapter).map_err(InvalidBuiltIn)?;
            Ok(BuiltIn {
                controller_name: class::controller_name(&rules.metadata.name),
                identities: Store::reading(client, adapter.identity(), |json, _| {
                    parse(json).map(Some)
                })
                .into(),
                rules: rules.into(),
                adapter,
            })
        });
        let built_in: Vec<BuiltIn> = built_in.collect::<Result<_, _>>()?;
        let taken: Vec<_> = built_in
            .iter()
            .map(|it| it.rules.metadata.name.clone())
            .collect();
        let kind = ApiResource::erase::<crds::provider::Provider>(&());
        let providers = Store::reading(client, kind, move |json, _| {
            let object: ProviderObject = parse(json)?;
            Ok(Some(match taken.contains(&object.metadata.name) {
                true => Provider::uncompiled(object),
                false => Provider::compile(object, false),
            }))
        });
        let (registry, home) = (&settings.registry, Some(&*settings.namespace));
        let records = ApiResource::erase::<crds::dns_record::DnsRecord>(&());
        let owner = registry.owner.clone();
        let entries = Store::reading(client, records.clone(), move |json, _| {
            Entry::read(parse(json)?, &owner).map(Some)
        });
        let owner = registry.owner.clone();
        let legacy = Store::reading(client, records, move |json, _| {
            Ok(Legacy::read(parse(json)?, &owner))
        });
        Ok(Self {
            providers: providers.into(),
            classes: store::<crds::zone_class::ZoneClass, _>(client, |json, _| parse(json)).into(),
            zones: store::<crds::zone::Zone, _>(client, |json, previous| {
                Ok(Zone::new(parse(json)?, previous))
            })
            .into(),
            record_sets: store::<crds::record_set::RecordSet, _>(client, |json, _| {
                parse_compact(json)
            })
            .into(),
            units: store::<crds::zone_unit::ZoneUnit, _>(client, |json, _| parse(json)).into(),
            entries: entries
                .within(
                    home,
                    format!("{},{ZONE_NAMESPACE_LABEL}", registry.selector()),
                )
                .into(),
            legacy: (registry.kind == Kind::Crd)
                .then(|| legacy.within(home, registry.selector()).into()),
            namespaces: store::<Namespace, _>(client, |json, _| parse(json)).into(),
            built_in,
            is_following: AtomicBool::default(),
            sources: Watches::new(client, sources, &settings.namespace).into(),
        })
    }

    /// Runs the watches. It returns only if one of them panics.
    pub async fn watch(&self) {
        fn start<T: Cached>(tasks: &mut JoinSet<()>, store: &Arc<Store<T>>) {
            let store = store.clone();
            tasks.spawn(async move { store.watch(Recovery::Resume).await });
        }
        let mut tasks = JoinSet::new();
        start(&mut tasks, &self.providers);
        start(&mut tasks, &self.classes);
        start(&mut tasks, &self.zones);
        start(&mut tasks, &self.record_sets);
        start(&mut tasks, &self.units);
        start(&mut tasks, &self.entries);
        self.legacy
            .iter()
            .for_each(|legacy| start(&mut tasks, legacy));
        start(&mut tasks, &self.namespaces);
        self.built_in
            .iter()
            .for_each(|provider| start(&mut tasks, &provider.identities));
        for resource in 0..self.sources.sources.resources().len() {
            tasks.spawn(self.sources.clone().follow(resource));
        }
        tasks.join_next().await;
    }

    /// Ok once the webhook can answer. It does not wait for all RecordSets and DNSRecords, which it
    /// uses for warnings only, so that a large installation is not without it for longer.
    pub fn readiness(&self) -> Result<(), String> {
        let is_large = |feed: &Feed| {
            [&self.record_sets.feed.plural, &self.entries.feed.plural].contains(&&feed.plural)
        };
        let waiting: Vec<String> = self
            .feeds()
            .filter_map(|feed| feed.readiness(!is_large(feed)).err())
            .chain(self.sources.troubles())
            .collect();
        if !waiting.is_empty() {
            return Err(waiting.join("; "));
        }
        // Only the leader applies Providers. In a rollout it may be of a release that lacks one, and
        // it is not replaced until this replica is ready.
        if self.is_following.load(Ordering::Relaxed) {
            return Ok(());
        }
        let mut names = self
            .built_in
            .iter()
            .map(|provider| provider.rules.metadata.key());
        names
            .find(|key| self.providers.get(key).is_none())
            .map_or(Ok(()), |key| {
                Err(format!("Provider {key} is not applied yet"))
            })
    }

    pub(crate) fn set_following(&self, is_following: bool) {
        self.is_following.store(is_following, Ordering::Relaxed);
    }

    /// Nothing may be concluded from an absence until this holds.
    pub(crate) fn is_full(&self) -> bool {
        self.feeds().all(|feed| feed.readiness(true).is_ok())
    }

    /// Waits until every cache is full, from a list that began no earlier than `since`.
    pub(crate) async fn catch_up(&self, since: Option<Instant>) {
        since.inspect(|since| self.sources.outdate(*since));
        join_all(self.feeds().map(|feed| feed.catch_up(since))).await;
    }

    /// The newest resource version of each kind that this replica knows of.
    pub(crate) fn marks(&self) -> BTreeMap<&str, u64> {
        self.feeds()
            .map(|feed| (feed.plural.as_str(), feed.known()))
            .collect()
    }

    /// Waits until the watches have reached another replica's marks. A cache that does not get there
    /// in a moment is listed again, if it has not been since the marks were seen.
    pub(crate) async fn reach(&self, marks: &BTreeMap<String, u64>, seen: Instant) {
        self.sources.outdate(seen);
        self.catch_up(None).await;
        let lagging = || {
            self.feeds().filter(|feed| {
                marks
                    .get(&feed.plural)
                    .is_none_or(|mark| feed.delivered() < *mark)
            })
        };
        let give_up = Instant::now() + Duration::from_millis(500);
        while lagging().next().is_some() && Instant::now() < give_up {
            sleep(Duration::from_millis(10)).await;
        }
        join_all(lagging().map(|feed| feed.catch_up(Some(seen)))).await;
    }

    fn feeds(&self) -> impl Iterator<Item = &Feed> {
        let fixed = [
            &self.providers.feed,
            &self.classes.feed,
            &self.zones.feed,
            &self.record_sets.feed,
            &self.units.feed,
            &self.entries.feed,
            &self.namespaces.feed,
        ];
        // Of two feeds of one kind, the later gives the mark.
        let legacy = self.legacy.iter().map(|legacy| &legacy.feed);
        legacy.chain(fixed).chain(
            self.built_in
                .iter()
                .map(|provider| &provider.identities.feed),
        )
    }

    /// The Zones of exactly this domain.
    pub(crate) fn zones_of(&self, domain: Name) -> Vec<Arc<Zone>> {
        self.zones.at(&domain_slot(domain))
    }

    /// ExternalDNS's DNSRecords at a name, or also below it.
    pub(crate) fn legacy_at(&self, name: &Name, or_below: bool) -> Vec<Arc<Legacy>> {
        let find = if or_below { Store::below } else { Store::at };
        let found = self
            .legacy
            .as_ref()
            .map(|legacy| find(legacy, &domain_slot(name.clone())));
        found.unwrap_or_default()
    }

    /// The index of the built-in provider that answers to a `controllerName`.
    pub(crate) fn controller(&self, name: &str) -> Option<usize> {
        self.built_in
            .iter()
            .position(|provider| provider.controller_name == name)
    }
}

impl World for Caches {
    fn provider(&self, name: &str) -> Option<Arc<Provider>> {
        let built_in = self
            .built_in
            .iter()
            .find(|provider| *provider.rules.metadata.name == *name);
        built_in
            .map(|provider| provider.rules.clone())
            .or_else(|| self.providers.get(&ObjectKey::global(name)))
    }

    fn class(&self, key: &ObjectKey) -> Option<Arc<Class>> {
        self.classes.get(key)
    }

    fn zone(&self, key: &ObjectKey) -> Option<Arc<Zone>> {
        self.zones.get(key)
    }

    fn namespace(&self, name: &str) -> Option<Arc<Bare>> {
        self.namespaces.get(&ObjectKey::global(name))
    }

    fn record_sets(&self, slot: &Slot) -> Vec<Arc<RecordSet>> {
        self.record_sets.at(slot)
    }
}

#[async_trait]
impl zonewarden_webhook::Cluster for Caches {
    async fn refresh(&self, source: &Source) -> Result<(), String> {
        match source {
            Source::Provider(key) => self.providers.refresh(key).await,
            Source::Class(key) => self.classes.refresh(key).await,
            Source::Zone(key) => self.zones.confirm(key).await,
            Source::Namespace(key) => self.namespaces.refresh(key).await,
        }
        .map_err(|error| error.to_string())
    }
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T, String> {
    serde_json::from_str(json).map_err(|error| error.to_string())
}

/// For a kind that comes in thousands: a clone has none of the spare capacity that parsing leaves.
fn parse_compact<T: Clone + DeserializeOwned>(json: &str) -> Result<T, String> {
    parse::<T>(json).as_ref().cloned().map_err(String::clone)
}

/// Zones are indexed by domain, as if they were names in the root zone.
fn domain_slot(name: Name) -> Slot {
    Slot {
        zone: ObjectKey::default(),
        name,
    }
}

macro_rules! cached {
    ($kind:ty $(, $slot:expr)?) => {
        impl Cached for $kind {
            fn meta(&self) -> &Meta {
                &self.metadata
            }

            $(fn slot(&self) -> Option<Slot> {
                let slot: fn(&Self) -> Option<Slot> = $slot;
                slot(self)
            })?
        }
    };
}

cached!(Bare);
cached!(Class);
cached!(Identity);
cached!(Unit);
cached!(Provider);
cached!(Zone, |zone| zone.domain.clone().ok().map(domain_slot));
cached!(Legacy, |legacy| Some(domain_slot(legacy.key.name.clone())));
cached!(RecordSet, |set| Some(record_set::slot(set)));
cached!(Entry, |entry| Some(entry.order.slot.clone()));
