//! Reads what records stand on: Zones and namespaces, then the classes and identities in use.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::core::v1::Namespace;
use kube::api::ListParams;
use kube::core::ApiResource;
use serde::de::DeserializeOwned;
use zonewarden_crds as crds;
use zonewarden_rules::class::identity_key;
use zonewarden_rules::diagnosis::{Controller, Platform, Sight};
use zonewarden_rules::object::{Bare, ObjectKey};
use zonewarden_rules::provider::ProviderObject;
use zonewarden_rules::zone::{Zone, ZoneObject};

use crate::commands::cluster::{Cluster, resource};

/// Requests at a time.
const WIDTH: usize = 16;

pub async fn read(cluster: &Cluster, controller: Controller) -> Result<Platform> {
    let mut platform = Platform {
        controller,
        ..Platform::default()
    };
    let (kind, all) = (resource::<crds::zone::Zone>(), ListParams::default());
    let add = |zone: ZoneObject| {
        let (key, zone) = (zone.metadata.key(), Zone::new(zone, None));
        platform.zones.insert(key, Sight::Seen(zone));
    };
    platform.has_all_zones = cluster.list(&kind, None, &all, add).await?;

    let kind = resource::<Namespace>();
    let mut add = |Bare { metadata }| {
        platform.namespaces.insert(metadata.name, metadata.labels);
    };
    if !cluster.try_list(&kind, None, &all, &mut add).await? {
        let own = ObjectKey::global(&cluster.namespace);
        if let Sight::Seen(own) = cluster.get(&kind, &own).await? {
            add(own);
        }
    }
    Ok(platform)
}

/// Asks by name for those of these Zones that no list has shown.
pub async fn add_zones(
    cluster: &Cluster,
    platform: &mut Platform,
    zones: &BTreeSet<ObjectKey>,
) -> Result<()> {
    let is_unknown =
        |key: &&ObjectKey| !platform.has_all_zones && !platform.zones.contains_key(key);
    let kind = resource::<crds::zone::Zone>();
    let wanted = zones.iter().filter(is_unknown);
    let wanted = wanted.map(|key| (key.clone(), &kind, key.clone()));
    for (key, zone) in get_all(cluster, wanted).await? {
        platform
            .zones
            .insert(key, zone.map(|it| Zone::new(it, None)));
    }
    Ok(())
}

/// Reads the classes and identities of these Zones.
pub async fn add_classes(
    cluster: &Cluster,
    platform: &mut Platform,
    zones: &BTreeSet<ObjectKey>,
) -> Result<()> {
    let zones = zones.iter().filter_map(|it| platform.zones.get(it)?.seen());
    let classes: BTreeSet<_> = zones.map(Zone::class_key).collect();
    let kind = resource::<crds::zone_class::ZoneClass>();
    let wanted = classes.into_iter().map(|key| (key.clone(), &kind, key));
    platform.classes.extend(get_all(cluster, wanted).await?);

    let (mut kinds, mut wanted) = (BTreeMap::new(), Vec::new());
    let classes = || platform.classes.values().filter_map(Sight::seen);
    for provider in BTreeSet::from_iter(classes().map(|class| &class.spec.provider.name)) {
        kinds.insert(provider, identity_kind(cluster, provider).await?);
    }
    for class in classes() {
        let key = class.metadata.key();
        match &kinds[&class.spec.provider.name] {
            Sight::Seen(kind) => wanted.push((key, kind, identity_key(class))),
            Sight::Absent => drop(platform.identities.insert(key, None)),
            Sight::Hidden => {}
        }
    }
    for (class, identity) in get_all(cluster, wanted).await? {
        platform.identities.insert(class, Some(identity));
    }
    if platform.has_hidden_classes() {
        cluster.note_gap("some ZoneClasses or identities".into());
    }
    Ok(())
}

async fn identity_kind(cluster: &Cluster, provider: &str) -> Result<Sight<ApiResource>> {
    let kind = resource::<crds::provider::Provider>();
    let provider: ProviderObject = match cluster.get(&kind, &ObjectKey::global(provider)).await? {
        Sight::Seen(provider) => provider,
        Sight::Absent => return Ok(Sight::Absent),
        Sight::Hidden => return Ok(Sight::Hidden),
    };
    let stored = provider.spec.versions.into_iter().find(|it| it.storage);
    let Some(named) = stored.and_then(|it| Some(it.identity?.resource)) else {
        return Ok(Sight::Absent);
    };
    let found = cluster.discover(&named.group, &named.kind).await?;
    Ok(found.map_or(Sight::Absent, Sight::Seen))
}

/// Gets objects side by side, and returns each with the tag that it was asked for under.
pub async fn get_all<'a, Tag, T: DeserializeOwned>(
    cluster: &Cluster,
    wanted: impl IntoIterator<Item = (Tag, &'a ApiResource, ObjectKey)>,
) -> Result<Vec<(Tag, Sight<T>)>> {
    let get = |(tag, kind, key)| async move { anyhow::Ok((tag, cluster.get(kind, &key).await?)) };
    stream::iter(wanted)
        .map(get)
        .buffered(WIDTH)
        .try_collect()
        .await
}
