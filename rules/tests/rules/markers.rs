//! Plans in a zone that keeps TXT markers. Our owner ID is `us`, and the claim is `ingress/a/x`'s.

use zonewarden_rules::ledger::{Leeway, Order, Phase, Proof, Report};
use zonewarden_rules::list;
use zonewarden_rules::name::Name;
use zonewarden_rules::observed::{Abilities, Change, Observed, Snapshot};
use zonewarden_rules::plan::{Item, Plan, Site, Stray, batch};
use zonewarden_rules::record::{Data, Key, Value};
use zonewarden_rules::registry::{Cipher, Kind, Marker, Registry};
use zonewarden_rules::zone::Zone;
use zonewarden_rules::zone::held::Held;

use crate::fixtures::*;

fn key(name: &str, kind: &str) -> Key {
    let name = Name::from_dotted(format!("{name}.example.com").trim_start_matches("@."));
    Key {
        name,
        kind: kind.parse().unwrap(),
        set_id: None,
    }
}

/// Sets are `name TYPE values`, or `name markers` with each marker as `owner:ingress` or `spf`.
fn snapshot(sets: &str) -> Snapshot {
    let mut snapshot = Snapshot::default();
    for set in sets.split_terminator(", ") {
        let (name, rest) = set.split_once(' ').unwrap();
        let is_typed = rest.starts_with(char::is_uppercase);
        let (kind, texts) = if is_typed {
            rest.split_once(' ').unwrap()
        } else {
            ("TXT", rest)
        };
        let key = key(name, kind);
        let value = |text: &str| {
            let marker = text.split_once(':').map(|(owner, name)| {
                format!("heritage=external-dns,external-dns/owner={owner},external-dns/resource=ingress/a/{name}")
            });
            let text = if kind == "A" {
                format!("192.0.2.{text}")
            } else {
                marker.unwrap_or(text.into())
            };
            Value::parse(key.kind, &text).unwrap()
        };
        let data = Data::new(Some(60), texts.split(' ').map(value).collect(), None);
        snapshot.insert(Observed {
            key,
            data,
            handle: None,
            ids: Box::default(),
        });
    }
    snapshot
}

fn item(kind: &str, words: &str) -> Item {
    let has = |word| words.split(' ').any(|given| given == word);
    let mut order = order(&format!("a/x {kind}"));
    if !has("recordset") {
        order.holder.kind = if has("pod") { "pod" } else { "ingress" }.into();
        order.registry = Some(Kind::Txt);
    }
    if has("apex") {
        (order.slot.name, order.key) = (Name::default(), key("@", kind));
    }
    order.data.ttl = Some(if has("ttl") { 300 } else { 60 });
    order.leeway = [("any", Leeway::Ttl), ("create-only", Leeway::Data)]
        .iter()
        .find(|(word, _)| has(word))
        .map_or(Leeway::Nothing, |it| it.1);
    order.adoption = has("adopt").then(|| yaml("enabled: true").into());
    order.delete = has("delete");
    let proof = Proof {
        scope: "here".into(),
        ttl: has("written").then_some(60),
        pending: has("leaving").then(|| order.data.digest().into()),
        leaving: has("leaving"),
        ..Proof::default()
    };
    let report = match (has("owned"), has("failed")) {
        (true, _) => Report::new(0, Phase::Programmed, Some(proof)),
        (_, true) => Report::new(0, Phase::Failed, None),
        _ => Report::default(),
    };
    Item {
        entry: entry(order, report),
        unsent: false,
        resting: false,
        spreading: false,
        normalized: None,
    }
}

fn plan(words: &str, snapshot: &Snapshot, name: &Name, items: &[Item]) -> Plan {
    let registry = Registry {
        owner: "us".into(),
        former_owner: words.contains("migrate").then(|| "old".into()),
        cipher: Cipher::new(&"k".repeat(32), false),
        ..Registry::default()
    };
    let around = Around {
        entries: items.iter().map(|item| item.entry.clone()).collect(),
        approves: words.contains("approved"),
    };
    let abilities = Abilities {
        transacts: !words.contains("stepwise"),
        shows_ttl: !words.contains("hidden"),
        lists: true,
    };
    with_site(snapshot, |site| {
        let has_markers = !words.contains("recordset");
        let adopts_matching = words.contains("matching");
        Site {
            registry: &registry,
            around: &around,
            abilities,
            has_markers,
            adopts_matching,
            ..site
        }
        .plan(name, items)
    })
}

/// Reports by reason, changes as `+`, `~` or `-` and a name, and strays with a `?`.
fn summary(plan: &Plan) -> String {
    let brief = |key: &Key| {
        format!(
            "{}:{}",
            key.name
                .as_str()
                .replace(".example.com", "")
                .replace("example.com", "@"),
            key.kind
        )
        .replace(":TXT", "")
    };
    let change = |change: &Change| {
        let sign = match (&change.before, &change.after) {
            (None, _) => '+',
            (_, None) => '-',
            _ => '~',
        };
        format!("{sign}{}", brief(&change.key))
    };
    let verdicts = plan.verdicts.iter().map(|(_, report)| {
        let reason = report
            .programmed()
            .map_or("Accepted".into(), |state| state.reason);
        format!(
            "{reason}{}",
            if report.proof.is_some() { " ours" } else { "" }
        )
    });
    let calls = plan.transactions.chunks(1).map(|one| {
        batch::changes(one)
            .iter()
            .map(change)
            .collect::<Vec<_>>()
            .join(" ")
    });
    let strays = plan
        .strays
        .iter()
        .map(|stray| format!("?{}", brief(&stray.key)));
    list(
        verdicts
            .chain(plan.proofs.iter().map(|_| "prove".into()))
            .chain(calls)
            .chain(strays),
    )
}

/// Each row has the state of the entry for A 192.0.2.1, what the provider holds, and the plan.
fn check(table: &str) {
    for row @ [words, sets, expected] in rows(table) {
        let items: Vec<Item> = (!words.contains("unclaimed"))
            .then(|| item("A", words))
            .into_iter()
            .collect();
        let name = Name::from_dotted(if words.contains("apex") { "" } else { "www" });
        assert_eq!(
            summary(&plan(words, &snapshot(sets), &name, &items)),
            expected,
            "{row:?}"
        );
    }
}

#[test]
fn a_record_is_created_with_its_marker_which_is_its_proof_where_it_can_be() {
    check(
        "
        - | - | +a-www +www:A
        - | a-www us:x | +www:A
        - | a-www us:y | ~a-www +www:A
        - | a-www them:x | ProviderConflict
        - | a-www spf | prove
        - | a-www CNAME other.example | prove
        apex | - | prove
        pod | - | prove
        stepwise | - | prove
        failed | - | prove
        owned | a-www us:x | +www:A",
    );
}

#[test]
fn our_marker_gives_a_claim_its_record_if_the_values_or_the_object_match() {
    check(
        "
        - | www A 1, a-www us:y | Programmed ours, ?www:A
        - | www A 1, www us:y | Programmed ours, ?www:A
        - | www A 2, a-www us:x | Accepted ours, ?www:A
        - | www A 2, a-www us:twin | Accepted ours, ?www:A
        create-only matching | www A 2 | ProviderConflict
        - | www A 2, a-www us:y | ProviderConflict, ?www:A
        approved | www A 2, a-www us:y | Accepted ours, ?www:A
        - | www A 1 | ProviderConflict
        - | www A 1, aaaa-www us:x, cname-www us:x | ProviderConflict
        apex | @ A 1 | ProviderConflict
        apex matching | @ A 1 | Programmed ours
        matching | www A 1 | Accepted ours
        delete | www A 2, a-www us:x | -www:A -a-www, ?www:A
        delete | www A 2, a-www us:y | Programmed, ?www:A",
    );
}

#[test]
fn another_owners_marker_outweighs_everything() {
    check(
        "
        - | www A 1, a-www them:x | ProviderConflict
        - | www A 1, a-www us:x them:x | ProviderConflict
        - | www A 1, www them:x | ProviderConflict
        matching | www A 1, a-www them:x | ProviderConflict
        recordset adopt | www A 1, a-www them:x | ProviderConflict
        recordset matching | www A 1, a-www them:x | ProviderConflict
        recordset adopt | www A 1, a-www us:x | Programmed ours
        owned | www A 2, a-www them:x | ProviderConflict
        owned delete | www A 1, a-www them:x | Programmed
        unclaimed approved | www A 1, a-www them:x | -",
    );
}

#[test]
fn migration_moves_only_what_is_claimed() {
    check(
        "
        migrate | www A 1, a-www old:y | Accepted ours
        migrate owned | www A 1, a-www old:y | ~a-www
        migrate owned | www A 1, a-www old:x us:x | ~a-www
        migrate owned | www A 1, www old:x | -www +a-www
        migrate owned apex | @ A 1, @ old:x | ~@
        migrate | www A 2, a-www old:y | ProviderConflict
        migrate unclaimed approved | www A 1, a-www old:y | -",
    );
}

#[test]
fn markers_follow_their_records_and_old_ones_wait_for_an_edit() {
    check(
        "
        owned | www A 1, www us:x | Programmed ours
        owned | www A 2, www us:x | -www +a-www ~www:A
        owned | www A 2, www us:x spf | +a-www ~www:A
        owned | www A 2, a-www us:x | ~www:A
        owned | www A 1 | +a-www
        owned apex | @ A 2, @ us:x | ~@:A
        owned apex | @ A 2, @ spf | ~@:A
        owned delete | www A 1, a-www us:x | prove
        owned delete leaving | www A 1, a-www us:x, www us:x | -www:A -a-www -www
        owned delete leaving | www A 1, a-www us:x spf | -www:A
        owned delete leaving apex | @ A 1, @ spf | -@:A
        owned delete | a-www us:x | -a-www
        owned delete | - | Programmed",
    );
}

#[test]
fn a_change_of_type_swaps_the_markers_too() {
    for [sets, expected] in rows(
        "
        www A 1, a-www us:x | -www:A -a-www +cname-www +www:CNAME
        www A 1, www us:x | -www:A -www +cname-www +www:CNAME
        www A 1, a-www us:x, www spf | ProviderConflict",
    ) {
        let (old, mut new) = (item("A", "owned"), item("CNAME", ""));
        let replaces = vec![old.entry.metadata.name.clone()];
        new.entry = entry(
            Order {
                replaces,
                ..new.entry.order.clone()
            },
            Report::default(),
        );
        let plan = plan("", &snapshot(sets), &Name::from_dotted("www"), &[old, new]);
        assert_eq!(summary(&plan), expected, "{sets}");
    }
}

#[test]
fn a_stray_goes_only_when_approved() {
    check(
        "
        unclaimed | www A 1, a-www us:y | ?www:A
        unclaimed approved | www A 1, a-www us:y | -www:A -a-www, ?www:A
        unclaimed approved | www A 1, www us:y, www PTR other.example | -www:A -www, ?www:A
        unclaimed approved | www A 1 | -
        unclaimed approved | a-www us:y | -",
    );
}

#[test]
fn leeway_leaves_the_ttl_or_the_data_alone() {
    check(
        "
        owned ttl any | www A 1, a-www us:x | Programmed ours
        owned ttl | www A 1, a-www us:x | ~www:A
        create-only | www A 2, a-www us:x | Programmed ours, ?www:A",
    );
    let edit = plan(
        "",
        &snapshot("www A 2, a-www us:x"),
        &Name::from_dotted("www"),
        &[item("A", "owned ttl any")],
    );
    assert_eq!(
        edit.transactions[0].steps[0].1.after.as_ref().unwrap().ttl,
        Some(60)
    );
}

#[test]
fn a_ttl_that_the_provider_hides_is_the_one_last_written() {
    let mut zone = snapshot("www A 1");
    let mut set = zone.node(&key("www", "A").name).sets[0].clone();
    set.data.ttl = None;
    zone.insert(set);
    for [words, expected] in rows(
        "
        recordset hidden owned written | Programmed ours
        recordset hidden owned written ttl | ~www:A
        recordset hidden adopt ttl | Programmed ours",
    ) {
        assert_eq!(
            summary(&plan(
                words,
                &zone,
                &Name::from_dotted("www"),
                &[item("A", words)]
            )),
            expected,
            "{words}"
        );
    }
}

#[test]
fn a_copy_of_an_encrypted_marker_is_refused() {
    let cipher = Cipher::new(&"k".repeat(32), true);
    let text = Marker::default()
        .signed("us", None)
        .write(cipher.as_ref())
        .unwrap();
    let mut claim = item("TXT", "");
    let data = Data::new(Some(60), vec![Value::Txt(text.into_bytes().into())], None);
    claim.entry = entry(
        Order {
            data,
            ..claim.entry.order.clone()
        },
        Report::default(),
    );
    assert_eq!(
        summary(&plan(
            "",
            &snapshot(""),
            &Name::from_dotted("www"),
            &[claim]
        )),
        "ProviderConflict"
    );
}

#[test]
fn a_token_for_strays_lasts_while_they_are_shown_and_never_fits_them_again() {
    let strays = vec![Stray {
        key: key("www", "A"),
        resource: None,
        digest: "1".into(),
    }];
    let show = |version: u32, shown| {
        let mut object =
            with_metadata(object("Zone", ""), &format!("resourceVersion: '{version}'"));
        object["status"] = serde_json::json!({"heldDeletions": shown});
        Held::among(&Zone::new(typed(object), None), Vec::new(), strays.clone()).status
    };
    let first = show(1, None);
    assert_eq!(show(2, first.clone()), first);
    assert_ne!(show(3, None), first);
}
