//! The controllers' metrics. Every label has a fixed set of values: none names a user's object.

use std::collections::HashMap;
use std::sync::atomic::Ordering;

use metrics::{counter, describe_counter, describe_gauge, describe_histogram, gauge, histogram};
use parking_lot::Mutex;
use tokio::time::Instant;
use zonewarden_crds::reason::PROGRAMMED;
use zonewarden_providers::Error;
use zonewarden_rules::condition::State;
use zonewarden_rules::ledger::{Entry, Phase};
use zonewarden_rules::object::RecordSet;

use crate::engine::Engine;
use crate::{Caches, checkup};

const LEADER: &str = "zonewarden_leader";
const SETTLED: &str = "zonewarden_sources_settled";
const RECORDS: &str = "zonewarden_records";
const ZONES: &str = "zonewarden_zones";
const CLAIM_TO_PROGRAMMED: &str = "zonewarden_claim_to_programmed_seconds";
const PROVIDER_CALLS: &str = "zonewarden_provider_call_duration_seconds";
const DRIFT: &str = "zonewarden_drift_repairs_total";
const API_FAILURES: &str = "zonewarden_reconcile_errors_total";

/// Gives each metric its help text, and each counter a first value.
pub fn describe(caches: &Caches) {
    describe_gauge!(LEADER, "1 on the replica that runs the controllers.");
    describe_gauge!(SETTLED, "On the leader, 0 while a source cannot be read.");
    describe_gauge!(RECORDS, "Ledger entries, by state.");
    describe_gauge!(ZONES, "Zones, by whether they are programmed.");
    describe_histogram!(
        CLAIM_TO_PROGRAMMED,
        "From seeing a new or edited RecordSet to marking it Programmed."
    );
    describe_histogram!(
        PROVIDER_CALLS,
        "Calls to providers, waits for the rate budget included."
    );
    describe_counter!(
        DRIFT,
        "Records that were put back after a change at the provider."
    );
    describe_counter!(
        API_FAILURES,
        "Jobs that failed on a request to the API server, and will be retried."
    );
    counter!(API_FAILURES).absolute(0);
    for provider in &caches.built_in {
        counter!(DRIFT, "provider" => provider.rules.metadata.name.clone()).absolute(0);
    }
}

/// Sets the gauges that follow from the caches. A cache that is still filling would read as empty.
pub fn measure(caches: &Caches) {
    if !caches.is_full() {
        return;
    }
    let state = |entry: &Entry| match entry.current_report().and_then(|report| report.phase) {
        Some(Phase::Failed) if !entry.order.held => "failed",
        _ if entry.order.awaits_approval() => "held",
        Some(Phase::Programmed) => "programmed",
        _ => "pending",
    };
    let entries = caches.entries.all();
    checkup::count(&entries);
    for wanted in ["pending", "programmed", "failed", "held"] {
        let count = entries
            .iter()
            .filter(|entry| state(entry) == wanted)
            .count();
        gauge!(RECORDS, "state" => wanted).set(count as f64);
    }
    let zones = caches.zones.all();
    let programmed = zones
        .iter()
        .filter_map(|zone| State::find(&zone.status.conditions, PROGRAMMED))
        .filter(State::is_true)
        .count();
    gauge!(ZONES, "state" => "programmed").set(programmed as f64);
    gauge!(ZONES, "state" => "not_programmed").set((zones.len() - programmed) as f64);
}

pub(crate) fn leading(is_leader: bool) {
    checkup::LEADS.store(is_leader, Ordering::Relaxed);
    gauge!(LEADER).set(u8::from(is_leader));
}

pub(crate) fn sources_settled(is_settled: bool) {
    gauge!(SETTLED).set(u8::from(is_settled));
}

pub(crate) fn shorthand_failing(is_failing: bool) {
    checkup::LACKS_ZONES.store(is_failing, Ordering::Relaxed);
}

pub(crate) fn drift_repaired(provider: &str) {
    counter!(DRIFT, "provider" => provider.to_owned()).increment(1);
}

pub(crate) fn job_failed() {
    counter!(API_FAILURES).increment(1);
}

/// When each RecordSet that is not programmed yet was last changed, by UID.
#[derive(Default)]
pub(crate) struct Stopwatches(Mutex<HashMap<Box<str>, Instant>>);

impl Stopwatches {
    pub fn follow(&self, old: Option<&RecordSet>, new: Option<&RecordSet>) {
        let mut started = self.0.lock();
        if let Some(old) =
            old.filter(|old| new.is_none_or(|new| !new.metadata.same_generation(&old.metadata)))
        {
            started.remove(&old.metadata.uid);
        }
        let Some(set) = new.filter(|set| !set.metadata.is_deleting()) else {
            return;
        };
        if set.status.observed_generation != Some(set.metadata.generation) {
            started
                .entry(set.metadata.uid.clone())
                .or_insert_with(Instant::now);
        } else if State::find(&set.status.conditions, PROGRAMMED)
            .is_some_and(|state| state.is_true())
            && let Some(start) = started.remove(&set.metadata.uid)
        {
            histogram!(CLAIM_TO_PROGRAMMED).record(start.elapsed());
        }
    }
}

impl Engine {
    /// Every call to a provider goes through here, so none is made without the mandate.
    pub async fn call<T>(
        &self,
        provider: &str,
        operation: &'static str,
        call: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        // A handover need not wait for a read, and listing a large zone takes long.
        let is_read = matches!(operation, "check" | "find_zone" | "list" | "poll" | "read");
        let _under_way = (!is_read).then_some(self.mandate.hold().await);
        let start = Instant::now();
        let reply = call.await;
        let result = match &reply {
            Ok(_) => "ok",
            Err(Error::Stale(_)) => "stale",
            Err(Error::Refused(_)) => "refused",
            Err(Error::Forbidden(_) | Error::Denied(_)) => "denied",
            Err(Error::NoZone(_)) => "not_found",
            Err(Error::Unreachable(_) | Error::Unavailable(_)) => "unavailable",
        };
        let labels = [
            ("provider", provider.to_owned()),
            ("operation", operation.into()),
            ("result", result.into()),
        ];
        histogram!(PROVIDER_CALLS, &labels).record(start.elapsed());
        reply
    }
}
