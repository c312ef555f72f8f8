//! Works the plan out from the state that a pass has left, and from what it sent to providers.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value as Json;
use zonewarden_crds::reason::{ACCEPTED, PROGRAMMED};
use zonewarden_crds::{Reason, RecordType};

use super::{Action, Cause, Plan, RecordPlan, Trouble, ZonePlan};
use crate::condition::State;
use crate::ledger::{Entry, Holder, Phase};
use crate::name::Name;
use crate::object::{ObjectKey, Unit};
use crate::observed::Change;
use crate::plan::Stray;
use crate::record::Key;
use crate::zone::Zone;

/// What was sent for one external zone.
#[derive(Debug, Default)]
pub struct Effects {
    pub created: bool,
    pub deleted: bool,
    pub parameters: Option<Json>,
    /// One for each RRset: from what it first was to what it last became.
    pub changes: Vec<Change>,
}

/// A claim that does not reach the ledger.
#[derive(Debug)]
pub struct Refusal {
    pub zone: ObjectKey,
    pub name: Name,
    pub kind: Option<RecordType>,
    pub holder: Holder,
    pub state: State,
}

#[derive(Default)]
pub struct Findings {
    pub zones: Vec<Arc<Zone>>,
    /// The ZoneUnits that another controller programs.
    pub foreign_units: Vec<Arc<Unit>>,
    pub entries: Vec<Arc<Entry>>,
    /// The ledger before the pass. Without it, no adoption is listed.
    pub former_entries: Option<Vec<Arc<Entry>>>,
    pub effects: Vec<(Arc<Unit>, Effects)>,
    pub refusals: Vec<Refusal>,
    /// By Zone.
    pub strays: Vec<(ObjectKey, Stray)>,
    pub failures: Vec<Trouble>,
    pub notices: Vec<Trouble>,
}

type Ledger<'a> = HashMap<(&'a ObjectKey, &'a Key), &'a Entry>;

#[derive(Default)]
struct Zones(BTreeMap<ObjectKey, ZonePlan>);

impl Findings {
    /// Equal findings give an equal plan, in whatever order they were made.
    pub fn plan(&self) -> Plan {
        let mut plan = Plan {
            zones: Vec::new(),
            failures: self.failures.clone(),
            notices: self.notices.clone(),
        };
        let mut zones = Zones::default();
        for zone in &self.zones {
            zones.at(&zone.metadata.key()).domain = zone.spec.domain_name.clone();
            self.judge(zone, &mut plan);
        }
        let former = index(self.former_entries.as_deref().unwrap_or_default());
        let latest = index(&self.entries);
        let mut created = HashSet::new();
        for (unit, effects) in &self.effects {
            let key = unit.metadata.key();
            let zone = zones.at(&key);
            zone.domain = unit.spec.zone.domain_name.clone();
            zone.parameters = effects.parameters.clone().filter(|it| !it.is_null());
            zone.external_zone = match (effects.created, effects.deleted) {
                (true, false) => Some(Action::Create),
                (false, true) => Some(Action::Delete),
                _ => zone.external_zone,
            };
            for change in &effects.changes {
                let place = (&key, &change.key);
                let entry = latest.get(&place).or(former.get(&place));
                zone.records.extend(changed(change, entry.copied()));
                created.extend(change.before.is_none().then(|| (key.clone(), &change.key)));
            }
        }
        for entry in &self.entries {
            let (zone, key) = (&entry.order.slot.zone, &entry.order.key);
            let is_adopted = self.former_entries.is_some()
                && is_newly_ours(entry, former.get(&(zone, key)).copied())
                && !created.contains(&(zone.clone(), key));
            let standing = standing(entry);
            plan.failures
                .extend(standing.iter().find_map(provider_failure));
            let adoption = is_adopted.then(|| RecordPlan {
                after: Some((&entry.order.data).into()),
                ..record(Action::Adopt, key, Some(entry))
            });
            let records = &mut zones.at(zone).records;
            records.extend(adoption.into_iter().chain(standing));
        }
        for refusal in &self.refusals {
            zones.at(&refusal.zone).records.push(refused(refusal));
        }
        for (zone, stray) in &self.strays {
            let message = "its marker has our owner ID and nothing claims it, so it stays \
                until its deletion is approved";
            zones.at(zone).records.push(RecordPlan {
                holder: stray.resource.as_deref().map(Into::into),
                ..held(&stray.key, None, message)
            });
        }
        plan.zones = zones.into_sorted();
        for troubles in [&mut plan.failures, &mut plan.notices] {
            troubles.sort();
            troubles.dedup();
        }
        plan
    }

    /// Says why a Zone's records are not planned, if they are not.
    fn judge(&self, zone: &Zone, plan: &mut Plan) {
        let key = zone.metadata.key();
        let subject = format!("Zone {key}");
        let mut foreign = self.foreign_units.iter();
        if let Some(unit) = foreign.find(|unit| unit.metadata.key() == key) {
            let message = format!("its records are left to {}", unit.spec.controller_name);
            let notice = Trouble::new(subject, "OtherController", message);
            plan.notices.push(notice);
        } else if zone.is_paused() {
            let message = "nothing is written to it until the pause ends";
            plan.notices.push(Trouble::new(subject, "Paused", message));
        } else {
            let unless = |wanted| Trouble::unless(&subject, &zone.status.conditions, wanted);
            plan.failures
                .extend(unless(ACCEPTED).or(unless(PROGRAMMED)));
        }
    }
}

impl Zones {
    fn at(&mut self, key: &ObjectKey) -> &mut ZonePlan {
        self.0.entry(key.clone()).or_insert_with(|| ZonePlan {
            zone: key.to_string(),
            ..ZonePlan::default()
        })
    }

    fn into_sorted(self) -> Vec<ZonePlan> {
        let mut zones: Vec<ZonePlan> = self.0.into_values().collect();
        for zone in &mut zones {
            zone.records.sort_by_cached_key(|it| {
                let claim = (it.set_identifier.clone(), it.action, it.holder.clone());
                (it.name.clone(), it.kind, claim, it.cause.clone())
            });
            zone.records.dedup();
        }
        zones
    }
}

fn index(entries: &[Arc<Entry>]) -> Ledger<'_> {
    let entries = entries.iter().map(|entry| &**entry);
    entries
        .map(|entry| ((&entry.order.slot.zone, &entry.order.key), entry))
        .collect()
}

fn record(action: Action, key: &Key, entry: Option<&Entry>) -> RecordPlan {
    RecordPlan {
        action,
        name: key.name.to_string(),
        kind: Some(key.kind),
        set_identifier: key.set_id.as_deref().map(Into::into),
        holder: entry.map(|entry| entry.order.holder.to_string()),
        before: None,
        after: None,
        cause: None,
    }
}

fn changed(change: &Change, entry: Option<&Entry>) -> Option<RecordPlan> {
    let before = change.before.as_ref().map(|observed| &observed.data);
    let action = match (before, change.after.as_ref()) {
        (before, after) if before == after => return None,
        (None, _) => Action::Create,
        (_, None) => Action::Delete,
        _ => Action::Change,
    };
    Some(RecordPlan {
        before: before.map(Into::into),
        after: change.after.as_ref().map(Into::into),
        ..record(action, &change.key, entry)
    })
}

fn held(key: &Key, entry: Option<&Entry>, message: &str) -> RecordPlan {
    RecordPlan {
        cause: Some(Cause {
            reason: "Held".into(),
            message: message.into(),
        }),
        ..record(Action::Hold, key, entry)
    }
}

fn refused(refusal: &Refusal) -> RecordPlan {
    RecordPlan {
        action: Action::Refuse,
        name: refusal.name.to_string(),
        kind: refusal.kind,
        set_identifier: None,
        holder: Some(refusal.holder.to_string()),
        before: None,
        after: None,
        cause: Some(refusal.state.clone().into()),
    }
}

/// Whether the entry has a proof of ownership that it had no beginning of before.
fn is_newly_ours(entry: &Entry, former: Option<&Entry>) -> bool {
    let former = former.and_then(|entry| entry.report.proof.as_ref());
    entry.report.proof.as_ref().is_some_and(|proof| {
        proof.pending.is_none() && former.is_none_or(|former| former.scope != proof.scope)
    })
}

/// The entry as held or refused, if it is.
fn standing(entry: &Entry) -> Option<RecordPlan> {
    let order = &entry.order;
    let data = Some((&order.data).into());
    let has_failed = entry.current_report().and_then(|report| report.phase) == Some(Phase::Failed);
    let is_held = order.held || (order.holds_values && !has_failed);
    if is_held && !order.delete && entry.may_be_live() {
        let message = match order.held {
            true => "it has lost its claim, and stays until its deletion is approved",
            false => {
                "some targets have lost their claim, and stay until their deletion is approved"
            }
        };
        return Some(RecordPlan {
            before: data,
            ..held(&order.key, Some(entry), message)
        });
    }
    let report = entry.current_report()?;
    let (_, state) = report.notes.iter().find(|(_, state)| !state.is_true())?;
    has_failed.then(|| RecordPlan {
        after: data.filter(|_| !order.delete),
        cause: Some(state.clone().into()),
        ..record(Action::Refuse, &order.key, Some(entry))
    })
}

/// A conflict is our own verdict. A write that the provider turns down is a failure.
fn provider_failure(record: &RecordPlan) -> Option<Trouble> {
    let cause = record.cause.as_ref()?;
    let is_providers = matches!(
        cause.reason.parse(),
        Ok(Reason::ProviderInvalidRequest | Reason::ProviderAccessDenied)
    );
    let subject = format!("{} {}", record.name, record.kind?);
    is_providers.then(|| Trouble::new(subject, &cause.reason, &cause.message))
}
