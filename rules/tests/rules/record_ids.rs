//! The planner where records have IDs, where data is normalized, and where changes take time to
//! spread.

use serde_json::{Value as Json, json};
use zonewarden_rules::ledger::{Proof, Report};
use zonewarden_rules::observed::{Observed, Snapshot};
use zonewarden_rules::plan::{Item, Plan, Site};
use zonewarden_rules::{digest, list};

use crate::fixtures::*;

/// Plans an A entry at `www`, which has records with `ids`. Another name has the record `z`.
///
/// The words are states of the entry, or `adopts=`, `adopted=` and `manages=` with IDs, each of
/// which is one letter.
fn plan(words: &str, ids: &str) -> Plan {
    let has = |word| words.split(' ').any(|given| given == word);
    let letters = |prefix: &str| -> Option<Vec<String>> {
        let found = words.split(' ').find_map(|word| word.strip_prefix(prefix));
        Some(found?.chars().map(String::from).collect())
    };
    let mut snapshot = Snapshot::default();
    for (order, ids) in [(order("a/x A"), ids), (order("a/x A other"), "z")] {
        if !ids.is_empty() {
            snapshot.insert(Observed {
                key: order.key,
                data: order.data,
                handle: None,
                ids: ids.chars().map(|id| id.to_string().into()).collect(),
            });
        }
    }
    let mut wanted = order("a/x A");
    let normalized = has("normalized").then(|| wanted.data.clone());
    wanted.data.ttl = Some(if has("edited") { 61 } else { 60 });
    wanted.data.options = has("defaults").then(|| yaml("proxied: false").into());
    wanted.adoption = letters("adopts=").map(|ids| json!({"recordIDs": ids}).into());
    wanted.delete = has("delete");
    let managed = letters("manages=");
    let report = Report {
        proof: (managed.is_some() || has("pending")).then(|| Proof {
            scope: "here".into(),
            pending: has("pending").then(|| "of other data".into()),
            adopted: letters("adopted=").map(|ids| digest(&ids.join(","), 16).into()),
            ..Proof::default()
        }),
        provider_data: managed.map(|ids| {
            let records: Json = ids.iter().map(|id| json!({"id": id})).collect();
            json!({"records": records}).into()
        }),
        ..Report::default()
    };

    let item = Item {
        entry: entry(wanted, report),
        unsent: false,
        resting: false,
        spreading: has("spreading"),
        normalized,
    };
    with_site(&snapshot, |site| {
        plan_of(
            Site {
                adopts_matching: has("matching"),
                ..site
            },
            &[item],
        )
    })
}

/// Its reason, and the IDs that it gives the holder.
fn brief(report: &Report) -> String {
    let state = report.note("Accepted").or(report.programmed());
    let reason = state.map_or("Accepted".into(), |state| state.reason);
    let data = report.provider_data.as_deref().unwrap_or(&Json::Null);
    let records = data["records"].as_array().into_iter().flatten();
    let ids: String = records.filter_map(|record| record["id"].as_str()).collect();
    format!("{reason} {ids}").trim().into()
}

fn check(table: &str) {
    for [words, ids, expected] in rows(table) {
        let plan = plan(words, ids);
        let verdicts = plan.verdicts.iter().map(|(_, report)| brief(report));
        let ruling = |(_, report): &(_, Report)| format!("unread: {}", brief(report));
        let steps = verdicts
            .chain(plan.rulings.iter().map(ruling))
            .chain(plan.proofs.iter().map(|_| "prove".into()))
            .chain(plan.transactions.iter().map(|_| "write".into()));
        assert_eq!(list(steps), expected, "{words} / {ids}");
    }
}

#[test]
fn adoption_takes_exactly_the_records_that_it_names() {
    check(
        "
        adopts=ba | ab | Programmed ab
        matching | ab | Programmed ab
        - | ab | ProviderConflict
        adopts=ab edited | ab | ExternalResourceMismatch
        adopts=a | ab | ExternalResourceMismatch
        adopts=a matching | ab | ExternalResourceMismatch
        adopts=abz | ab | ExternalResourceMismatch
        adopts=z | - | ExternalResourceMismatch
        adopts=ac | ab | ExternalResourceNotFound
        adopts=a | - | ExternalResourceNotFound",
    );
}

#[test]
fn adoption_may_name_the_records_as_they_were_taken_or_as_they_are_and_no_others() {
    check(
        "
        manages=bc adopted=ab adopts=ab | bc | Programmed bc
        manages=bc adopted=ab adopts=ab edited | bc | write
        manages=bc adopted=ab adopts=ab | - | write
        manages=bc adopted=ab adopts=bc | bc | Programmed bc
        manages=bc adopted=ab | bc | Programmed bc
        manages=bc adopted=ab adopts=z edited | bc | unread: ManagedResourceMismatch bc
        manages=bc adopts=z | bc | unread: ManagedResourceMismatch bc
        manages=bc adopts=z delete | bc | prove",
    );
}

#[test]
fn data_is_compared_in_its_normal_form() {
    check(
        "
        manages=a defaults | a | write
        manages=a defaults normalized | a | Programmed a
        adopts=a defaults normalized | a | Programmed a",
    );
}

#[test]
fn a_change_that_is_spreading_is_ours_but_not_yet_programmed() {
    check(
        "
        manages=a spreading | a | -
        manages=a spreading edited | a | write
        pending | a | ProviderConflict
        pending spreading | a | -
        pending spreading edited | a | Accepted a
        pending spreading delete | a | prove",
    );
}

/// Clusters hold this form, so the literal must never be edited to fit the code.
#[test]
fn the_proof_of_an_adoption_is_a_stored_format() {
    let stored = json!({"scope": "here", "adopted": "1eb7c54d52831bbfe8942af0b1c56b74"});
    let (_, report) = plan("adopts=ba", "ab").verdicts.remove(0);
    assert_eq!(json!(report.proof), stored);
    assert_eq!(report.proof, typed(stored));
}
