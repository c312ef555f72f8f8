//! The links that are a record's own: its claim, its entry in the ledger, and the provider's word.

use zonewarden_crds::Reason;
use zonewarden_crds::reason::{ACCEPTED, PROGRAMMED};

use super::platform::is_current;
use super::{Health, Link, Platform, Sight, Stage, advice};
use crate::condition::State;
use crate::ledger::{Entry, Holder};
use crate::object::RecordSet;
use crate::record_set;

pub fn claimant(holder: &Holder) -> String {
    match holder.is_source() {
        true => format!("{} {}", holder.kind, holder.key),
        false => format!("RecordSet {}", holder.key),
    }
}

pub fn claim_link(platform: &Platform, set: &RecordSet, wanted: &[&str]) -> Link {
    let link = Link::new(Stage::Claim, format!("RecordSet {}", set.metadata.key()));
    platform.judge(link, &set.metadata, &set.status.conditions, wanted)
}

pub fn ledger_link(entry: &Entry) -> Link {
    let link = Link::new(Stage::Ledger, format!("DNSRecord {}", entry.metadata.key()));
    let order = &entry.order;
    if order.delete {
        link.troubled(Health::Pending, advice::DELETING, "it is being deleted")
    } else if order.held {
        let message = format!(
            "{} is no longer claimed by {}, and stays as it is",
            order.data,
            claimant(&order.holder)
        );
        link.troubled(Health::Held, advice::HELD, message)
    } else if order.holds_values {
        let holders = crate::list(order.kept.iter().map(|(holder, _)| claimant(holder)));
        let message = format!("the targets of {holders} are no longer claimed, and stay");
        link.troubled(Health::Held, advice::HELD, message)
    } else if let Some((holder, _)) = order.kept.first() {
        let message = format!(
            "{} has no target now, so its last ones stay",
            claimant(holder)
        );
        link.troubled(Health::Notice, advice::NO_TARGETS, message)
    } else {
        link.saying(&order.data)
    }
}

pub fn provider_link(provider: &str, entry: &Entry) -> Link {
    let state = entry.current_report().and_then(|report| {
        let objection = report.note(ACCEPTED).filter(State::is_false);
        objection.or_else(|| report.programmed())
    });
    let waiting = || State::of(Reason::ProviderChangePending, "waiting for the provider");
    let link = Link::new(Stage::Provider, provider).saying("programmed");
    link.reporting(&state.unwrap_or_else(waiting))
}

/// The links after the Zone's. A RecordSet's status stands in for those that are hidden.
pub fn set_links(
    platform: &Platform,
    provider: &str,
    set: &RecordSet,
    entry: Sight<&Entry>,
) -> Vec<Link> {
    let conditions = &set.status.conditions;
    let state =
        |name| State::find(conditions, name).filter(|_| is_current(&set.metadata, conditions));
    let is_accepted = state(ACCEPTED).is_some_and(|state| state.is_true());
    let holder = Holder::record_set(set.metadata.key());
    let mut grant = platform.grant_link(&holder, &record_set::slot(set), set.spec.kind);
    if grant.health == Health::Hidden {
        let link = Link::new(Stage::Grant, &grant.subject);
        match state(ACCEPTED).filter(|state| state.is(Reason::NotAllowedByZone)) {
            Some(refusal) => grant = link.failed(Reason::NotAllowedByZone, refusal.message),
            None if is_accepted => grant = link.saying("granted, by the RecordSet's status"),
            None => {}
        }
    }
    let link = Link::new(Stage::Ledger, "DNSRecord");
    let ledger = match entry {
        Sight::Seen(entry) => {
            return vec![grant, ledger_link(entry), provider_link(provider, entry)];
        }
        Sight::Hidden => link.hidden(),
        Sight::Absent => Link {
            is_echo: true,
            ..link.troubled(Health::Pending, advice::NO_ENTRY, "this claim has none")
        },
    };
    let told = state(PROGRAMMED).filter(|_| is_accepted).map(|state| {
        let link = Link::new(Stage::Provider, provider);
        link.saying("programmed, by the RecordSet's status")
            .reporting(&state)
    });
    [grant, ledger].into_iter().chain(told).collect()
}
