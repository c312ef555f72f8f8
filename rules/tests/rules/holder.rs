use std::sync::Arc;

use serde_json::json;
use zonewarden_crds::Reason;
use zonewarden_rules::condition::State;
use zonewarden_rules::holder::{Claim, Contest, Decision, Intent, Outcome, Wish, Write};
use zonewarden_rules::ledger::{Entry, Order, Phase, Proof, Report, Slot};
use zonewarden_rules::list;

use crate::fixtures::*;

/// `intent namespace/holder TYPE`, made in the given year.
fn claim(text: &str, year: usize) -> Claim {
    let (intent, rest) = text.split_once(' ').unwrap();
    let Order {
        key, data, holder, ..
    } = order(rest);
    Claim {
        holds_values: false,
        home: None,
        continues: None,
        contributors: Vec::new(),
        kept: Vec::new(),
        holder,
        created: typed(json!(format!("{year}-01-01T00:00:00Z"))),
        generation: 1,
        kind: key.kind,
        set_id: key.set_id.clone(),
        intent: match intent {
            "publish" => Intent::Publish(Wish {
                key,
                data,
                adoption: None,
                leeway: Default::default(),
            }),
            "frozen" => Intent::Frozen(State::of(Reason::InvalidSpec, "")),
            "denied" => Intent::Denied(State::of(Reason::NotAllowedByZone, "")),
            "delete" => Intent::Delete,
            "retain" => Intent::Retain,
            "abandon" => Intent::Abandon,
            other => panic!("no intent {other}"),
        },
    }
}

fn programmed(order: Order) -> Arc<Entry> {
    let proof = (!order.delete).then(Proof::default);
    entry(order, Report::new(1, Phase::Programmed, proof))
}

fn decide(claims: &[Claim], subtree: &[Arc<Entry>]) -> Decision {
    let slot: &Slot = &order("a/x A").slot;
    let entries: Vec<_> = subtree
        .iter()
        .filter(|e| e.order.slot == *slot)
        .cloned()
        .collect();
    Contest {
        slot,
        view: None,
        registry: None,
        claims,
        entries: &entries,
        subtree,
    }
    .decide()
}

fn writes(decision: &Decision) -> String {
    list(decision.writes.iter().map(|write| {
        let (verb, order) = match write {
            Write::Remove(entry) => ("forget", &entry.order),
            Write::Create(order) if order.replaces.is_empty() => ("create", order),
            Write::Create(order) => ("swap in", order),
            Write::Update(_, order) if order.delete => ("delete", order),
            Write::Update(_, order) if order.held => ("hold", order),
            Write::Update(_, order) => ("update", order),
        };
        format!("{verb} {}", order.holder.key)
    }))
}

fn apply(entries: &mut Vec<Arc<Entry>>, write: Write) {
    match write {
        Write::Create(order) => {
            assert!(entries.iter().all(|entry| entry.order.key != order.key));
            entries.push(entry(order, Report::default()));
        }
        Write::Update(old, order) => {
            let stored = entries.iter_mut().find(|entry| Arc::ptr_eq(entry, &old));
            let stored = Arc::make_mut(stored.unwrap());
            stored.metadata.generation += i64::from(order.spec("", "") != old.order.spec("", ""));
            stored.order = order;
        }
        Write::Remove(old) => entries.retain(|entry| !Arc::ptr_eq(entry, &old)),
    }
}

/// Each row has programmed entries, claims from oldest to newest, their outcomes and the writes.
fn check(table: &str) {
    for row @ [entries, claims, outcomes, expected] in rows(table) {
        let entries: Vec<_> = entries
            .split_terminator(", ")
            .map(order)
            .map(programmed)
            .collect();
        let claims: Vec<_> = claims
            .split_terminator(", ")
            .zip(2000..)
            .map(|(c, year)| claim(c, year))
            .collect();
        let decision = decide(&claims, &entries);
        let got = list(decision.outcomes.iter().map(|outcome| match outcome {
            Outcome::Holds(_) => "holds",
            Outcome::Refused(state) => &state.reason,
            Outcome::Released => "released",
        }));
        assert_eq!(
            (&*got, &*writes(&decision)),
            (outcomes, expected),
            "{row:?}"
        );
    }
}

#[test]
fn the_holder_keeps_a_name_and_otherwise_the_oldest_claim_wins() {
    check(
        "
        - | publish b/x A, publish a/x A | holds, RecordSetConflict | create b/x
        a/x A | publish b/x A, publish a/x A | RecordSetConflict, holds | -
        a/x A | publish a/y CNAME, publish a/x A | RecordSetConflict, holds | -
        a/x A | publish a/x A, publish b/x AAAA | holds, RecordSetConflict | -
        a/x A | publish a/x A, publish b/x TXT | holds, holds | create b/x",
    );
    let twins = ["publish b/a A", "publish a/z A", "publish a/y A"].map(|c| claim(c, 2000));
    assert_eq!(writes(&decide(&twins, &[])), "create a/y");
}

#[test]
fn a_rival_takes_over_without_a_gap() {
    check(
        "
        a/x A | delete a/x A, publish b/x A | released, holds | update b/x
        a/x A | delete a/x A, publish a/y CNAME | holds, holds | swap in a/y, delete a/x
        a/x A | denied a/x A, publish b/x A | NotAllowedByZone, holds | update b/x
        a/x A | denied a/x A, publish b/x CNAME | NotAllowedByZone, holds | swap in b/x",
    );
}

#[test]
fn only_a_deleted_claim_removes_its_record() {
    check(
        "
        a/x A | delete a/x A | holds | delete a/x
        a/x A | delete b/x A, publish a/x A | released, holds | -
        a/x A | retain a/x A | released | forget a/x
        a/x A | abandon a/x A | released | hold a/x
        a/x A | - | - | hold a/x
        a/x A | publish b/x A | RecordSetConflict | hold a/x
        a/x A | denied a/x A | NotAllowedByZone | -
        a/x A | frozen a/x A, publish b/x A | InvalidSpec, RecordSetConflict | -",
    );
}

#[test]
fn a_tenant_cannot_delegate_away_the_records_of_others() {
    check(
        "
        a/x A deep.www | publish b/x NS | RecordSetConflict | -
        a/x TXT | publish a/x TXT, publish b/x NS | holds, RecordSetConflict | -
        - | publish a/x TXT, publish b/x NS | holds, RecordSetConflict | create a/x
        a/x A deep.www | publish a/y NS | holds | create a/y
        a/x A deep.www | publish dns/x NS | holds | create dns/x
        b/x NS, a/x A deep.www | publish b/x NS | holds | -",
    );
}

#[test]
fn any_history_settles_and_deletes_only_on_request_or_replacement() {
    let sets = [
        "a/p A",
        "a/q CNAME",
        "a/r AAAA",
        "a/s A/eu",
        "b/p A",
        "b/q CNAME",
        "b/r TXT",
    ];
    let intents = [
        "publish", "publish", "publish", "frozen", "denied", "delete", "retain", "abandon",
    ];
    let (mut requested, mut replaced) = (0, 0);
    for seed in 0..400 {
        let (mut rng, mut entries) = (fastrand::Rng::with_seed(seed), Vec::new());
        for _ in 0..10 {
            let mut claims = Vec::new();
            for set in sets {
                let text = format!("{} {set}", rng.choice(intents).unwrap());
                claims.extend((rng.u8(..4) > 0).then(|| claim(&text, rng.usize(2000..2003))));
            }
            for pass in 0.. {
                let decision = decide(&claims, &entries);
                if decision.writes.is_empty() {
                    break;
                }
                assert!(
                    pass < 5,
                    "seed {seed} does not settle: {}",
                    writes(&decision)
                );
                for write in &decision.writes {
                    if let Write::Update(old, new) = write
                        && new.delete
                        && !old.order.delete
                    {
                        let asked = claims
                            .iter()
                            .any(|c| c.holder == old.order.holder && c.intent == Intent::Delete);
                        let succeeded = entries
                            .iter()
                            .any(|e| e.is_done() && e.order.replaces.contains(&old.metadata.name));
                        assert!(asked || succeeded, "seed {seed} deletes {old:?}");
                        *(if asked { &mut requested } else { &mut replaced }) += 1;
                    }
                }
                decision
                    .writes
                    .into_iter()
                    .for_each(|write| apply(&mut entries, write));
            }
            for entry in entries.iter_mut().filter(|_| rng.bool()) {
                *entry = programmed(entry.order.clone());
            }
        }
    }
    assert!(requested > 0 && replaced > 0, "{requested} {replaced}");
}
