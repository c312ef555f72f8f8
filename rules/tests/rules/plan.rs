use zonewarden_crds::Reason;
use zonewarden_rules::ledger::{Order, Phase, Proof, Report};
use zonewarden_rules::list;
use zonewarden_rules::observed::{Change, Observed, Snapshot};
use zonewarden_rules::plan::batch::{self, Batch};
use zonewarden_rules::plan::{Item, Mode, Plan, Site};
use zonewarden_rules::record::{Data, Value};

use crate::fixtures::*;

/// An entry with an unanswered order, in the state that the words describe.
fn item(mut order: Order, words: &str) -> Item {
    let has = |word| words.split(' ').any(|given| given == word);
    order.delete = has("delete");
    order.adoption = has("adopt").then(|| yaml("enabled: true").into());
    let proof = (has("owned") || has("pending")).then(|| Proof {
        leaving: has("leaving"),
        adopted: None,
        ttl: None,
        scope: if has("elsewhere") {
            "elsewhere"
        } else {
            "here"
        }
        .into(),
        pending: has("pending").then(|| order.data.digest().into()),
    });
    let entry = entry(
        order,
        Report {
            proof,
            ..Report::default()
        },
    );
    Item {
        spreading: false,
        normalized: None,
        entry,
        unsent: has("unsent"),
        resting: has("resting"),
    }
}

fn at_site<T>(words: &str, existing: Option<Order>, act: impl FnOnce(Site<'_>) -> T) -> T {
    let mut snapshot = Snapshot::default();
    if let Some(Order { key, data, .. }) = existing {
        snapshot.insert(Observed {
            ids: Box::default(),
            key,
            data,
            handle: None,
        });
    }
    let mode = match words {
        _ if words.contains("paused") => Mode::Paused,
        _ if words.contains("cleaning") => Mode::DeletesOnly,
        _ => Mode::Open,
    };
    with_site(&snapshot, |site| {
        act(Site {
            adopts_matching: words.contains("matching"),
            mode,
            ..site
        })
    })
}

fn plan(words: &str, existing: Option<Order>, items: &[Item]) -> Plan {
    at_site(words, existing, |site| plan_of(site, items))
}

fn verb(change: &Change) -> &'static str {
    match (&change.before, &change.after) {
        (None, _) => "create",
        (_, None) => "remove",
        _ => "update",
    }
}

fn summary(plan: &Plan) -> String {
    let verdicts = plan.verdicts.iter().map(|(_, report)| {
        let reason = report
            .programmed()
            .map_or("Accepted".into(), |state| state.reason);
        let is_ours = report
            .proof
            .as_ref()
            .is_some_and(|proof| &*proof.scope == "here");
        format!("{reason}{}", if is_ours { " ours" } else { "" })
    });
    let writes = plan
        .transactions
        .iter()
        .map(|t| t.changes().map(verb).collect::<Vec<_>>().join("+"));
    list(
        verdicts
            .chain(plan.proofs.iter().map(|_| "prove".into()))
            .chain(writes),
    )
}

/// Each row has the state of an A entry and its zone, what the provider holds, and the plan.
fn check(table: &str) {
    for [words, existing, expected] in rows(table) {
        let mut held = order(if existing == "CNAME" {
            "a/x CNAME"
        } else {
            "a/x A"
        });
        held.data.ttl = Some(if existing == "different" { 61 } else { 60 });
        let plan = plan(
            words,
            (existing != "absent").then_some(held),
            &[item(order("a/x A"), words)],
        );
        assert_eq!(summary(&plan), expected, "{words} / {existing}");
    }
}

#[test]
fn nothing_is_written_without_a_proof_that_covers_it() {
    check(
        "
        - | absent | prove
        - | equal | ProviderConflict
        - | CNAME | ProviderConflict
        pending | absent | create
        pending | equal | Programmed ours
        pending | different | ProviderConflict
        pending unsent | equal | ProviderConflict
        owned | absent | create
        owned | equal | Programmed ours
        owned | different | update
        owned elsewhere | absent | prove
        owned elsewhere | different | ProviderConflict
        delete owned | equal | prove
        delete owned | different | prove
        delete pending leaving | equal | remove
        delete pending leaving | different | Programmed
        delete pending leaving unsent | different | prove
        pending leaving | equal | Programmed ours
        pending leaving | different | ProviderConflict
        pending leaving | absent | prove
        delete pending | equal | remove
        delete | equal | Programmed
        delete pending | different | Programmed
        delete pending unsent | equal | Programmed
        delete owned elsewhere | equal | Programmed",
    );
}

#[test]
fn adoption_takes_only_an_equal_record_and_writes_nothing() {
    check(
        "
        adopt | equal | Programmed ours
        adopt | different | ExternalResourceMismatch
        adopt | absent | ExternalResourceNotFound
        adopt owned | different | update
        matching | equal | Programmed ours
        matching | different | ProviderConflict
        matching | absent | prove",
    );
}

#[test]
fn the_mode_holds_writes_back() {
    check(
        "
        paused | absent | -
        paused owned | different | -
        paused owned delete | equal | -
        cleaning owned | different | -
        cleaning owned delete | equal | prove
        cleaning pending leaving delete | equal | remove
        resting owned | different | -",
    );
}

#[test]
fn a_proof_is_pending_until_written_and_then_outlasts_failures() {
    let (order, scope) = (order("a/x A"), "here".into());
    let proof = Proof {
        leaving: false,
        adopted: None,
        ttl: None,
        scope,
        pending: Some(order.data.digest().into()),
    };
    let first = plan("", None, &[item(order.clone(), "")]);
    assert_eq!(
        first.proofs[0].1,
        Report::new(1, Phase::Accepted, Some(proof))
    );
    at_site("", None, |site| {
        let [pending, owned] = ["pending", "owned"].map(|words| item(order.clone(), words));
        let refused = |item: &Item| {
            site.refused(&item.entry, Reason::ProviderInvalidRequest, "")
                .proof
        };
        assert_eq!(
            (refused(&pending), refused(&owned)),
            (None, owned.entry.report.proof.clone())
        );
        let plan = plan_of(site, &[pending]);
        let (entry, change) = &plan.transactions[0].steps[0];
        let mut snapshot = site.snapshot.clone();
        snapshot.insert(Observed {
            key: change.key.clone(),
            data: change.after.clone().unwrap(),
            handle: None,
            ids: Box::default(),
        });
        let site = Site {
            snapshot: &snapshot,
            ..site
        };
        assert_eq!(
            site.written(entry, change),
            Report::new(1, Phase::Programmed, refused(&owned))
        );
    });
}

#[test]
fn a_programmed_entry_plans_nothing() {
    let mut item = item(order("a/x A"), "owned");
    item.entry = entry(
        order("a/x A"),
        Report::new(1, Phase::Programmed, item.entry.report.proof.clone()),
    );
    assert_eq!(summary(&plan("", Some(order("a/x A")), &[item])), "");
}

#[test]
fn a_tenant_cannot_delegate_away_foreign_records() {
    for (claim, expected) in [("a/x NS", "ProviderConflict"), ("dns/x NS", "prove")] {
        let plan = plan("", Some(order("b/x A deep.www")), &[item(order(claim), "")]);
        assert_eq!(summary(&plan), expected);
    }
}

fn swap(old: &str, new: &str) -> Plan {
    let successor = Order {
        replaces: vec![order("a/x A").object_name().into()],
        ..order("a/y CNAME")
    };
    plan(
        "",
        Some(order("a/x A")),
        &[item(successor, new), item(order("a/x A"), old)],
    )
}

#[test]
fn a_change_of_type_is_one_transaction() {
    for [old, new, expected] in rows(
        "
        owned delete | - | prove
        owned delete | pending | remove+create
        owned | pending | remove+create
        owned | pending resting | -
        owned elsewhere | pending | ProviderConflict",
    ) {
        assert_eq!(summary(&swap(old, new)), expected, "{old} / {new}");
    }
}

#[test]
fn a_batch_takes_whole_transactions_and_sends_removals_first() {
    let swap = swap("owned", "pending").transactions.remove(0);
    for capacity in [[5, 100], [100, 50]] {
        let mut batch = Batch::new(capacity);
        assert_eq!(
            [(); 3].map(|()| batch.add(swap.clone(), |_| [1, 10])),
            [true, true, false]
        );
        assert_eq!(
            list(batch::changes(&batch.transactions).iter().map(verb)),
            "remove, remove, create, create"
        );
    }
}

#[test]
fn what_a_broken_off_delete_has_left_is_ours_only_without_transactions() {
    let with = |addresses: &[&str]| {
        let mut order = order("a/x A");
        let values = addresses
            .iter()
            .map(|text| Value::parse(order.key.kind, text).unwrap());
        order.data = Data::new(order.data.ttl, values.collect(), None);
        order
    };
    for (transacts, left, is_ours) in [
        (false, "192.0.2.2", true),
        (false, "192.0.2.3", false),
        (true, "192.0.2.2", false),
    ] {
        let items = [item(
            with(&["192.0.2.1", "192.0.2.2"]),
            "delete pending leaving",
        )];
        let plan = at_site("", Some(with(&[left])), |mut site| {
            site.abilities.transacts = transacts;
            plan_of(site, &items)
        });
        let steps = (plan.proofs.len(), plan.verdicts.len());
        assert_eq!(steps, if is_ours { (1, 0) } else { (0, 1) }, "{left}");
    }
}
