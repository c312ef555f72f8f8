//! Streams RecordSets, entries and Events past the rules, which keep only what they will show.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use k8s_openapi::api::core::v1 as core;
use kube::api::ListParams;
use zonewarden_crds::{self as crds, FIELD_MANAGER};
use zonewarden_rules::diagnosis::{Chain, Event, Events, Overview, Search, Sight, Tally};
use zonewarden_rules::ledger::{Entry, ZONE_NAME_LABEL, ZONE_NAMESPACE_LABEL};
use zonewarden_rules::name::Name;
use zonewarden_rules::object::{Bare, ObjectKey, RecordSet};

use super::{controller, platform};
use crate::commands::cluster::{Cluster, resource};

/// Each takes a request, to see whether it still exists.
const MAX_TOLD_OBJECTS: usize = 100;
/// Keeps a selector well within the size of a URL.
const MAX_EXCLUDED_ZONES: usize = 50;

pub async fn overview(cluster: &Cluster, namespace: Option<&str>) -> Result<Overview> {
    require_rights(cluster).await?;
    let (controller, home) = controller::find(cluster).await?;
    let mut platform = platform::read(cluster, controller).await?;
    let mut events = events(cluster, namespace, true, |_| true).await?;
    let tally = Tally::new(&platform, namespace.map(Into::into));
    // Claims on a namespace's Zones may be anywhere.
    let within = namespace.filter(|_| tally.zones().is_empty());
    let tally = RefCell::new(tally);
    futures::try_join!(
        sets(cluster, within, String::new(), |set| {
            tally.borrow_mut().add_set(&platform, &set)
        }),
        entries(cluster, home.as_deref(), None, |entry| {
            events.settle(&entry.order);
            tally.borrow_mut().add_entry(&platform, &entry);
        }),
    )?;
    let tally = tally.into_inner();
    platform::add_zones(cluster, &mut platform, &tally.zones()).await?;
    platform::add_classes(cluster, &mut platform, &tally.zones()).await?;
    Ok(tally.finish(&platform, &of_existing(cluster, events).await?))
}

pub async fn chain(cluster: &Cluster, host: &Name) -> Result<Chain> {
    require_rights(cluster).await?;
    let (controller, home) = controller::find(cluster).await?;
    let mut platform = platform::read(cluster, controller).await?;
    let search = Search::new(host.clone());
    // One pass for each Zone that the name lies in, or else one over everything.
    let mut passes = vec![None];
    if platform.has_all_zones {
        let covering = search.covering(&platform);
        passes = covering.map(|(key, _)| Some(key.clone())).collect();
    } else {
        let mut named = BTreeSet::new();
        let add = |set: RecordSet| named.extend([set.metadata.resolve(&set.spec.zone_ref)]);
        sets(cluster, None, String::new(), add).await?;
        platform::add_zones(cluster, &mut platform, &named).await?;
    }
    let search = RefCell::new(search);
    let add_set = |set| search.borrow_mut().add_set(&platform, set);
    let add_entry = |entry| search.borrow_mut().add_entry(entry);
    let mut has_ledger = true;
    for zone in passes.iter().map(Option::as_ref) {
        let fields = zone.map(|zone| format!("spec.zoneRef.name={}", zone.name));
        let ((), is_read) = futures::try_join!(
            sets(cluster, None, fields.unwrap_or_default(), add_set),
            entries(cluster, home.as_deref(), zone, add_entry),
        )?;
        has_ledger &= is_read;
    }
    let has_claim = search.borrow().has_claim(&platform);
    if platform.has_all_zones && !has_claim {
        // A RecordSet may name a Zone that does not exist.
        let zones = passes.iter().flatten().chain(platform.zones.keys());
        let zones = zones.take(MAX_EXCLUDED_ZONES);
        let others = zones.map(|zone| format!("spec.zoneRef.name!={}", zone.name));
        sets(cluster, None, Vec::from_iter(others).join(","), add_set).await?;
    }
    let search = search.into_inner();
    let mut events = events(cluster, None, has_claim, |event| event.is_about(host)).await?;
    search.orders().for_each(|order| events.settle(order));
    let zones = search.zones(&platform);
    platform::add_zones(cluster, &mut platform, &zones).await?;
    platform::add_classes(cluster, &mut platform, &zones).await?;
    let events = of_existing(cluster, events).await?;
    Ok(Chain::new(&search, &platform, has_ledger, &events))
}

/// Someone who can see no claim at all must not be told that all is well.
async fn require_rights(cluster: &Cluster) -> Result<()> {
    let (kind, own) = (
        resource::<crds::record_set::RecordSet>(),
        &cluster.namespace,
    );
    ensure!(
        cluster.may_list(&kind, own).await?,
        "you may not list RecordSets in the namespace {own}; give yours with -n"
    );
    Ok(())
}

async fn sets(
    cluster: &Cluster,
    namespace: Option<&str>,
    fields: String,
    visit: impl FnMut(RecordSet),
) -> Result<()> {
    let kind = resource::<crds::record_set::RecordSet>();
    let selectors = ListParams::default().fields(&fields);
    cluster.list(&kind, namespace, &selectors, visit).await?;
    Ok(())
}

/// False means that the ledger is hidden.
async fn entries(
    cluster: &Cluster,
    home: Option<&str>,
    zone: Option<&ObjectKey>,
    mut visit: impl FnMut(Entry),
) -> Result<bool> {
    let mut labels = ZONE_NAMESPACE_LABEL.to_owned();
    if let Some(ObjectKey { namespace, name }) = zone {
        labels += &format!("={namespace}");
        if name.len() <= 63 {
            labels += &format!(",{ZONE_NAME_LABEL}={name}");
        }
    }
    let kind = resource::<crds::dns_record::DnsRecord>();
    let selectors = ListParams::default().labels(&labels);
    // The owner ID tells only of a migration, which is not shown.
    let read = |object| match Entry::read(object, "") {
        Ok(entry) => visit(entry),
        Err(_) => cluster.note_gap("malformed DNSRecords".into()),
    };
    let is_read = cluster.try_list(&kind, home, &selectors, read).await?;
    if !is_read {
        cluster.note_gap("the ledger, which has the records of sources".into());
    }
    Ok(is_read)
}

async fn events(
    cluster: &Cluster,
    namespace: Option<&str>,
    only_warnings: bool,
    is_wanted: impl Fn(&Event) -> bool,
) -> Result<Events> {
    let mut fields = format!("reportingComponent={FIELD_MANAGER},involvedObject.kind!=RecordSet");
    if only_warnings {
        fields += ",type=Warning";
    }
    let (kind, mut events) = (resource::<core::Event>(), Events::default());
    let add = |event| {
        if is_wanted(&event) {
            events.add(event);
        }
    };
    let selectors = ListParams::default().fields(&fields);
    cluster.list(&kind, namespace, &selectors, add).await?;
    Ok(events)
}

/// Events outlive their objects.
async fn of_existing(cluster: &Cluster, events: Events) -> Result<Vec<Event>> {
    let mut events = events.newest_first();
    if events.len() > MAX_TOLD_OBJECTS {
        let more = events.len() - MAX_TOLD_OBJECTS;
        cluster.note_gap(format!("the older Events of {more} more objects"));
        events.truncate(MAX_TOLD_OBJECTS);
    }
    let mut kinds = BTreeMap::new();
    for (group, kind) in BTreeSet::from_iter(events.iter().map(Event::kind)) {
        kinds.insert((group, kind), cluster.discover(group, kind).await?);
    }
    let wanted = events
        .iter()
        .filter_map(|event| Some((event, kinds[&event.kind()].as_ref()?, event.key())));
    let found = platform::get_all(cluster, wanted).await?.into_iter();
    let exists = |(event, object): &(&Event, Sight<Bare>)| match object {
        Sight::Seen(it) => event.involved_object.uid.as_deref() == Some(&it.metadata.uid),
        Sight::Absent => false,
        Sight::Hidden => true,
    };
    Ok(found.filter(exists).map(|(it, _)| it.clone()).collect())
}
