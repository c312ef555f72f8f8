//! A zone through a ZoneClass, and what the cluster manages of it already.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use k8s_openapi::api::core::v1::{Namespace, Secret};
use kube::api::{ApiResource, ListParams};
use serde::de::DeserializeOwned;
use zonewarden_crds::dns_record::DnsRecord;
use zonewarden_crds::identity::SecretKeyRef;
use zonewarden_crds::zone::Zone as ZoneKind;
use zonewarden_crds::zone_class::ZoneClass;
use zonewarden_crds::zone_unit::ZoneUnit;
use zonewarden_providers::{Account, Provider};
use zonewarden_rules::class;
use zonewarden_rules::diagnosis::Sight;
use zonewarden_rules::ledger::{Entry, Holder, ZONE_NAMESPACE_LABEL};
use zonewarden_rules::name::Name;
use zonewarden_rules::object::{Bare, Class, Identity, ObjectKey, Unit};
use zonewarden_rules::record::Key;
use zonewarden_rules::shorthand::IN_MEMORY;
use zonewarden_rules::zone::external::{Binding, Tenure};
use zonewarden_rules::zone::{Zone, ZoneObject};

use super::{Flags, Job, adapter, live};
use crate::commands::cluster::{Cluster, resource};

const INSTEAD: &str = "ask for that right, or read the zone with --provider";

pub async fn read(flags: &Flags, domain: &Name, class: &ObjectKey) -> Result<Job> {
    let cluster = Cluster::connect(&flags.access, flags.namespace.clone()).await?;
    let key = match &*class.namespace {
        "" => ObjectKey::new(&cluster.namespace, &class.name),
        _ => class.clone(),
    };
    let class: Class = get(&cluster, &resource::<ZoneClass>(), &key).await?;
    let adapter = adapter(flags, &class.spec.provider.name)?;
    let account = connect(&cluster, flags, &class, &*adapter).await?;
    let zones = account.find_zones(domain).await?;
    let reading = live::read(flags, &class.spec.provider.name, &*account, domain, zones).await?;

    let id = reading.zone.id;
    let mut job = Job::new(flags, reading.listing, adapter, &key, Some(&id));
    job.assumed_ttl = reading.assumed_ttl;
    let binding = Some(Binding {
        account: account.id().into(),
        zone: id,
    });
    let mut manager = None;
    let consider = |unit: Unit| {
        if unit.spec.provider.name == class.spec.provider.name
            && Tenure::of(&unit).binding == binding
        {
            manager = Some(unit.metadata.key());
        }
    };
    list(&cluster, &resource::<ZoneUnit>(), None, "", consider).await?;
    if let Some(manager) = manager {
        job.zone = get(&cluster, &resource::<ZoneKind>(), &manager).await?;
        job.prints_zone = false;
        job.namespace = flags
            .namespace
            .as_deref()
            .unwrap_or(&manager.namespace)
            .into();
        job.held = held(&cluster, flags, &manager).await?;
        job.listing.warnings.push(format!(
            "Zone {manager} manages this zone already, so the output has only the RecordSets \
             that it lacks; add them to your manifests, and do not put them in their place"
        ));
    } else {
        check_new(&cluster, &job.zone, &class).await?;
    }
    let namespace = ObjectKey::global(&job.namespace);
    let namespace: Option<Bare> = find(&cluster, &resource::<Namespace>(), &namespace).await?;
    job.labels = namespace.unwrap_or_default().metadata.labels;
    job.class = Some(class);
    Ok(job)
}

async fn connect(
    cluster: &Cluster,
    flags: &Flags,
    class: &Class,
    adapter: &dyn Provider,
) -> Result<Arc<dyn Account>> {
    let (kind, key) = (adapter.identity(), class::identity_key(class));
    let identity: Identity = get(cluster, &kind, &key).await?;
    let connect = async {
        let secret = match adapter.secret_ref(&identity.spec)? {
            Some(reference) => credential(cluster, &key.namespace, &reference).await?,
            None => Vec::new(),
        };
        // A tenant's identity must not point this machine at its own ports.
        let is_home = flags.crd_registry_namespace.as_deref() == Some(&*key.namespace);
        anyhow::Ok(match is_home {
            true => adapter.connect(&identity.spec, &secret).await?,
            false => adapter.connect_guest(&identity.spec, &secret).await?,
        })
    };
    let failed = || format!("cannot use {} {key}", kind.kind);
    connect.await.with_context(failed)
}

async fn credential(
    cluster: &Cluster,
    namespace: &str,
    reference: &SecretKeyRef,
) -> Result<Vec<u8>> {
    ensure!(
        reference.name != IN_MEMORY,
        "its credential came with Zonewarden's flags; give --provider and those flags"
    );
    let key = ObjectKey::new(namespace, &reference.name);
    let secret: Secret = get(cluster, &resource::<Secret>(), &key).await?;
    let value = secret.data.unwrap_or_default().remove(&reference.key);
    let value = value.with_context(|| format!("Secret {key} has no key {:?}", reference.key))?;
    Ok(value.0)
}

/// Refuses a Zone that would replace another, or that could not take its zone.
async fn check_new(cluster: &Cluster, zone: &ZoneObject, class: &Class) -> Result<()> {
    let key = zone.metadata.key();
    let namesake: Option<Bare> = find(cluster, &resource::<ZoneKind>(), &key).await?;
    ensure!(
        namesake.is_none(),
        "Zone {key} exists and does not manage this zone; give another name with --name"
    );
    ensure!(
        class::lets_adopt(class, &Zone::new(zone.clone(), None)),
        "ZoneClass {} lets only its own namespace take an existing zone; leave out \
         --namespace, or ask the class's owner to list the domain in allowedZones.domains",
        class.metadata.key()
    );
    Ok(())
}

/// The RRsets that the ledger has for a Zone, under any owner ID. An entry that failed on a foreign
/// record counts too, since its claim holds the name.
async fn held(cluster: &Cluster, flags: &Flags, zone: &ObjectKey) -> Result<HashMap<Key, Holder>> {
    let mut held = HashMap::new();
    let note = |object| {
        if let Ok(Entry { order, .. }) = Entry::read(object, "")
            && order.slot.zone == *zone
        {
            held.insert(order.key, order.holder);
        }
    };
    let home = flags.crd_registry_namespace.as_deref();
    let labels = format!("{ZONE_NAMESPACE_LABEL}={}", zone.namespace);
    list(cluster, &resource::<DnsRecord>(), home, &labels, note).await?;
    Ok(held)
}

async fn get<T: DeserializeOwned>(
    cluster: &Cluster,
    kind: &ApiResource,
    key: &ObjectKey,
) -> Result<T> {
    let found = find(cluster, kind, key).await?;
    found.with_context(|| format!("{} {key} does not exist", kind.kind))
}

async fn find<T: DeserializeOwned>(
    cluster: &Cluster,
    kind: &ApiResource,
    key: &ObjectKey,
) -> Result<Option<T>> {
    match cluster.get(kind, key).await? {
        Sight::Seen(object) => Ok(Some(object)),
        Sight::Absent => Ok(None),
        Sight::Hidden => bail!("you may not read {} {key}; {INSTEAD}", kind.kind),
    }
}

/// A part of the list would make managed records look free.
async fn list<T: DeserializeOwned>(
    cluster: &Cluster,
    kind: &ApiResource,
    namespace: Option<&str>,
    labels: &str,
    visit: impl FnMut(T),
) -> Result<()> {
    let selectors = ListParams::default().labels(labels);
    let is_whole = cluster.try_list(kind, namespace, &selectors, visit).await?;
    ensure!(is_whole, "you may not list the {}s; {INSTEAD}", kind.kind);
    Ok(())
}
