//! ExternalDNS's metrics, for the alerts that its users have.
//!
//! They describe the passes of a loop, which Zonewarden does not have. So at each interval every
//! replica judges from its caches whether a pass would have succeeded. No provider is called.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use metrics::{counter, describe_counter, describe_gauge, gauge};
use strum::VariantArray;
use zonewarden_crds::reason::PROGRAMMED;
use zonewarden_crds::{Reason, RecordType};
use zonewarden_rules::condition::State;
use zonewarden_rules::ledger::Entry;

use crate::Caches;

const BUILD: &str = "external_dns_build_info";
const LAST_RECONCILE: &str = "external_dns_controller_last_reconcile_timestamp_seconds";
const LAST_SYNC: &str = "external_dns_controller_last_sync_timestamp_seconds";
const SOFT_ERRORS: &str = "external_dns_controller_consecutive_soft_errors";
const VERIFIED: &str = "external_dns_controller_verified_records";
const SOURCE_ERRORS: &str = "external_dns_source_errors_total";
const SOURCE_TOTAL: &str = "external_dns_source_endpoints_total";
const SOURCE_RECORDS: &str = "external_dns_source_records";
const REGISTRY_ERRORS: &str = "external_dns_registry_errors_total";
const REGISTRY_TOTAL: &str = "external_dns_registry_endpoints_total";
const REGISTRY_RECORDS: &str = "external_dns_registry_records";

/// The reasons that say that a provider cannot be used, rather than that an object is at fault.
const STUCK: [Reason; 3] = [
    Reason::ProviderUnavailable,
    Reason::ProviderAccessDenied,
    Reason::ProviderIdentityNotReady,
];

pub(crate) static LEADS: AtomicBool = AtomicBool::new(false);
/// Whether the zones of `--provider` cannot be found, which no Zone may be there to show.
pub(crate) static LACKS_ZONES: AtomicBool = AtomicBool::new(false);

/// Exports the metrics, and returns the future that keeps them current for ever.
pub fn start(caches: Arc<Caches>, interval: Duration) -> impl Future<Output = ()> {
    for (name, help) in [
        (BUILD, "Always 1; the label is Zonewarden's version."),
        (LAST_RECONCILE, "The last check that found a leader."),
        (LAST_SYNC, "The last check that found DNS being kept."),
        (SOFT_ERRORS, "Checks in a row that did not."),
        (VERIFIED, "Claimed records that are programmed, by type."),
        (SOURCE_TOTAL, "Claimed records."),
        (SOURCE_RECORDS, "Claimed records, by type."),
        (REGISTRY_TOTAL, "Owned records."),
        (REGISTRY_RECORDS, "Owned records, by type."),
    ] {
        describe_gauge!(name, help);
    }
    for (name, help) in [
        (SOURCE_ERRORS, "Checks at which a kind could not be read."),
        (REGISTRY_ERRORS, "Checks at which a provider was failing."),
    ] {
        describe_counter!(name, help);
        counter!(name).absolute(0);
    }
    gauge!(BUILD, "version" => env!("CARGO_PKG_VERSION")).set(1);
    gauge!(SOFT_ERRORS).set(0);
    // From 0, every new replica would look stale until its first check.
    stamp(LAST_RECONCILE);
    stamp(LAST_SYNC);
    async move {
        loop {
            tokio::time::sleep(interval).await;
            check(&caches);
        }
    }
}

fn stamp(name: &'static str) {
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    gauge!(name).set(now.unwrap_or_default());
}

fn check(caches: &Caches) {
    let (zones, entries) = (caches.zones.all(), caches.entries.all());
    let of_zones = zones
        .iter()
        .filter_map(|zone| State::find(&zone.status.conditions, PROGRAMMED));
    let of_entries = entries
        .iter()
        .filter_map(|entry| entry.current_report()?.note(PROGRAMMED));
    let states: Vec<State> = of_zones.chain(of_entries).collect();
    let any = |reason| states.iter().any(|state| state.is(reason));

    let leads = LEADS.load(Relaxed);
    let has_leader = leads || caches.is_following.load(Relaxed);
    let is_stuck = STUCK.into_iter().any(any) || (leads && LACKS_ZONES.load(Relaxed));
    let mut kinds = 0..caches.sources.sources.resources().len();
    let is_readable = caches.is_full() && kinds.all(|kind| caches.sources.is_current(kind));

    counter!(SOURCE_ERRORS).increment((!is_readable).into());
    // A refused record is an error, but holds no other up.
    counter!(REGISTRY_ERRORS).increment((is_stuck || any(Reason::ProviderInvalidRequest)).into());
    if has_leader {
        stamp(LAST_RECONCILE);
    }
    if has_leader && is_readable && !is_stuck {
        stamp(LAST_SYNC);
        gauge!(SOFT_ERRORS).set(0);
    } else {
        gauge!(SOFT_ERRORS).increment(1);
    }
}

/// Sets the gauges that count the ledger's entries.
pub(crate) fn count(entries: &[Arc<Entry>]) {
    let by_type = |name: &'static str, counts: &dyn Fn(&Entry) -> bool| {
        let mut total = 0.0;
        for kind in RecordType::VARIANTS {
            let of_kind = entries.iter().filter(|it| it.order.key.kind == *kind);
            let count = of_kind.filter(|entry| counts(entry)).count() as f64;
            gauge!(name, "record_type" => kind.to_string().to_lowercase()).set(count);
            total += count;
        }
        total
    };
    let is_claimed = |entry: &Entry| !entry.order.held && !entry.order.delete;
    gauge!(SOURCE_TOTAL).set(by_type(SOURCE_RECORDS, &is_claimed));
    gauge!(REGISTRY_TOTAL).set(by_type(REGISTRY_RECORDS, &Entry::may_be_live));
    by_type(VERIFIED, &|entry| is_claimed(entry) && entry.is_done());
}
