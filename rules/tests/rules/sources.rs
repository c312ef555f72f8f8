//! What becomes of the records of source objects at `www.example.com`.

use std::sync::Arc;

use zonewarden_crds::RecordType;
use zonewarden_rules::holder::{Contest, Write};
use zonewarden_rules::ledger::{Entry, Holder, Leeway, Order, Phase, Proof, Report};
use zonewarden_rules::list;
use zonewarden_rules::object::ObjectKey;
use zonewarden_rules::record::{Data, Value};
use zonewarden_rules::source::route::{Covering, Route};
use zonewarden_rules::source::tender::{Bid, Climate, Standing, Tender};
use zonewarden_rules::source::{Offer, Policy, Publication};
use zonewarden_rules::zone::Zone;
use zonewarden_rules::zone::held::Held;

use crate::fixtures::*;

fn ingress(text: &str) -> Holder {
    let (namespace, name) = text.split_once('/').unwrap();
    Holder {
        key: ObjectKey::new(namespace, name),
        kind: "ingress".into(),
    }
}

/// `1+2` is two addresses, and a word is a CNAME's target.
fn records(text: &str) -> (RecordType, Vec<Value>) {
    let is_address = text.starts_with(char::is_numeric);
    let kind = if is_address {
        RecordType::A
    } else {
        RecordType::Cname
    };
    let value = |word| {
        if is_address {
            format!("192.0.2.{word}")
        } else {
            format!("{word}.example")
        }
    };
    (
        kind,
        text.split('+')
            .map(|word| Value::parse(kind, &value(word)).unwrap())
            .collect(),
    )
}

/// `namespace/name records`, then perhaps `held`, or a contributor and `kept` if 2 stays for it.
fn stored(text: &str) -> Arc<Entry> {
    let words: Vec<_> = text.split(' ').collect();
    let (kind, values) = records(words[1]);
    let order = Order {
        holder: ingress(words[0]),
        data: Data::new(Some(60), values, None),
        held: words.contains(&"held"),
        holds_values: words.contains(&"holding"),
        kept: Vec::from_iter(
            words
                .contains(&"kept")
                .then(|| (ingress(words[2]), records("2").1)),
        ),
        contributors: words[2..]
            .iter()
            .filter(|word| word.contains('/'))
            .map(|word| ingress(word))
            .collect(),
        ..order(&format!("a/x {kind}"))
    };
    entry(
        order,
        Report::new(1, Phase::Programmed, Some(Proof::default())),
    )
}

/// `namespace/name`, then its records, or `blank`, `drawn` or `unresolved`.
fn bid(text: &str) -> Bid {
    let (holder, what) = text.split_once(' ').unwrap();
    let route = match what {
        "drawn" => Route::DrawnAway,
        "unresolved" => Route::Unresolved,
        _ => Route::Here,
    };
    let (kind, values) = records(what);
    let offer = Offer {
        any_ttl: false,
        kind,
        set_id: None,
        ttl: Some(60),
        values,
        options: None,
    };
    let publication = Publication {
        holder: ingress(holder),
        uid: "".into(),
        created: None,
        output: Arc::default(),
        former: Vec::new(),
    };
    Bid {
        publication: publication.into(),
        route,
        offers: Vec::from_iter((route == Route::Here && what != "blank").then_some(offer)),
        keeps: what == "blank",
    }
}

/// Rows are: entries, bids, circumstances, writes. Namespaces `a` and `b` are granted.
fn check(table: &str) {
    for row @ [entries, bids, words, expected] in rows(table) {
        let has = |word| words.split(' ').any(|other| other == word);
        let grant = "allowedRecordSets: [{records: [{name: {pattern: www}, types: [A, CNAME]}],
            namespaces: {selector: {matchExpressions: [{key: name, operator: In, values: [a, b]}]}}}]";
        let view = view(
            object("Zone", if has("all") { "sources: All" } else { grant }),
            Some(object("ZoneClass", "")),
        );
        let entries: Vec<_> = entries.split_terminator(", ").map(stored).collect();
        let bids: Vec<_> = bids.split_terminator(", ").map(bid).collect();
        let slot = &order("a/x A").slot;
        let award = Tender {
            slot,
            view: &view,
            bids: &bids,
            entries: &entries,
            climate: Climate {
                inherits: has("inherits"),
                policy: words
                    .split(' ')
                    .find_map(|word| word.parse().ok())
                    .unwrap_or(Policy::Sync),
                settled: !has("unsettled"),
                familiar: !has("new-flags"),
                in_grace: has("grace"),
                evacuating: has("evacuating"),
            },
            home: has("restored").then_some("another"),
            standing: &|_| match (has("lost"), has("mute")) {
                (true, _) => Standing::Lost,
                (_, true) => Standing::Mute,
                _ => Standing::Heard,
            },
            namespace: &|name| {
                Some(typed(yaml(&format!(
                    "metadata: {{labels: {{name: {name}}}}}"
                ))))
            },
            is_approved: &|_| has("approved"),
        }
        .award();
        let contest = Contest {
            registry: None,
            slot,
            view: Some(&view),
            claims: &award.claims,
            entries: &entries,
            subtree: &[],
        };
        let brief = |write: Write| match write {
            Write::Remove(_) => "remove".into(),
            Write::Update(_, order) if order.delete => "delete".into(),
            Write::Update(_, order) if order.held => "hold".into(),
            Write::Create(order) if order.leeway == Leeway::Data => "keep what is there".into(),
            Write::Create(order) | Write::Update(_, order) => {
                let values = order
                    .data
                    .values()
                    .iter()
                    .map(Value::to_string)
                    .collect::<Vec<_>>()
                    .join("+");
                let swap = match order.replaces.is_empty() {
                    true if order.holds_values => " holding",
                    true => "",
                    false => " instead",
                };
                format!(
                    "{} {}{swap}",
                    order.holder.key,
                    values.replace("192.0.2.", "").replace(".example", "")
                )
            }
        };
        assert_eq!(
            list(contest.decide().writes.into_iter().map(brief)),
            expected,
            "{row:?}"
        );
    }
}

#[test]
fn a_record_is_deleted_only_when_its_object_is_known_to_have_let_it_go() {
    check(
        "
        a/x 1 | - | - | delete
        a/x 1 | - | grace | -
        a/x 1 | - | unsettled | -
        a/x 1 | - | unsettled new-flags | -
        a/x 1 | - | mute | -
        a/x 1 | - | upsert-only | -
        a/x 1 | - | create-only | -
        a/x 1 | a/x blank | - | -
        a/x 1 | a/x unresolved | - | -
        a/x 1 | a/y blank | - | -
        a/x 1 | c/y blank | - | delete
        c/x 1 | c/x 2 | - | -
        c/x 1 | - | - | delete
        a/x 1 | a/x 1 | evacuating | delete",
    );
}

#[test]
fn a_record_that_loses_its_claim_otherwise_is_held_until_approved_or_claimed() {
    check(
        "
        a/x 1 | - | new-flags | hold
        a/x 1 | a/x blank | new-flags | hold
        a/x 1 | a/x 1 | new-flags | -
        a/x 1 | - | lost | hold
        a/x 1 | a/x drawn | - | hold
        a/x 1 held | - | - | -
        a/x 1 held | - | unsettled | -
        a/x 1 held | - | evacuating | -
        a/x 1 held | b/x 2 | - | -
        a/x 1 held | - | approved | delete
        a/x 1 held | a/x 1 | approved | a/x 1
        a/x 1 held | a/y 2 | - | a/y 2
        a/x 1+2 a/y | a/x 1 | new-flags | a/x 1+2 holding
        a/x 1+2 a/y | a/y 2 | lost | a/y 1+2 holding
        a/x 1+2 a/y held | a/x 1 | - | a/x 1+2 holding
        a/x 1+2 a/y | a/x 1+2 | new-flags | a/x 1+2
        a/x 1+2 a/y kept holding | a/x 1 | - | -
        a/x 1+2 a/y kept holding | a/x 1 | mute unsettled | -
        a/x 1+2 a/y kept holding | a/z 3 | - | a/z 2+3 holding
        a/x 1+2 a/y kept holding | - | - | hold
        a/x 1 | - | restored | hold
        a/x 1 | a/x 1 | restored | a/x 1
        a/x 1 | a/x 1 | restored unsettled | -
        a/x 1+2 a/y | a/x 1 | restored | a/x 1+2 holding
        a/x 1+2 a/y kept holding | a/x blank | - | -
        a/x 1+2 a/y kept holding | a/x 1 | unsettled | -
        a/x 1+2 a/y | a/x 1 | lost unsettled | a/x 1+2 holding
        a/x 1+2 a/y | a/x 1 | new-flags unsettled | a/x 1+2 holding
        a/x 1+2 a/y | a/x 1, a/y drawn | - | a/x 1+2 holding
        a/x 1+2 a/y | a/x 1 | new-flags create-only | a/x 1+2
        a/x 1+2 a/y kept holding | a/x 1, a/y 2 | - | a/x 1+2
        a/x 1+2 a/y kept holding | a/x 1 | approved | a/x 1",
    );
}

#[test]
fn targets_merge_within_a_tenant_and_a_blank_object_keeps_its_share() {
    check(
        "
        - | a/x 1, a/y 2 | - | a/x 1+2
        - | a/x 1, b/y 2 | - | a/x 1
        - | a/x 1, b/y 2, c/z 3 | all | a/x 1+2+3
        - | c/x 1 | - | -
        - | a/x one, a/y two | - | a/x one
        a/y 1 | a/x 1, a/y 1 | - | -
        a/x 1 | b/y 2, a/z 3 | - | a/z 3
        a/x 1+2 a/y | a/x 1, a/y blank | - | a/x 1+2
        a/x 1+2 a/y kept | a/x 1, a/y blank | - | -
        a/x 1+2 a/y kept | a/x 3, a/y blank | - | a/x 2+3
        a/x 1 | b/y 2 | grace | -
        a/x 1 | b/y 2, a/z blank | - | -
        a/x 1 | b/y 2 | - | b/y 2
        a/x 1+2 a/y | a/x 1 | - | a/x 1
        a/x 1 | a/x 3, a/y blank | - | a/x 3
        a/x 1 | a/x blank, b/y 2 | - | -
        c/x 1 | c/x blank, b/y 2 | - | b/y 2
        a/x 1 | a/x 2 | create-only | -",
    );
}

#[test]
fn a_change_of_type_is_a_swap_that_keeps_the_name() {
    check(
        "
        a/x 1 | a/x lb | - | a/x lb instead
        a/x 1 | a/x lb | upsert-only | a/x lb instead
        a/x 1 | a/x lb | create-only | -
        b/x 1 | a/y 2, b/x lb | - | b/x lb instead
        b/x 1 | a/y 2, b/z lb | grace | b/z lb instead
        a/x lb | a/y 1 | - | a/y 1 instead",
    );
}

#[test]
fn a_nested_zone_draws_other_namespaces_hosts_only_once_it_is_delegated_to() {
    let zone = |namespace, domain, year| {
        let metadata =
            format!("namespace: {namespace}, creationTimestamp: '{year}-01-01T00:00:00Z'");
        let zone = with_metadata(object("Zone", &format!("domainName: {domain}")), &metadata);
        Arc::new(view(
            zone,
            Some(object(
                "ZoneClass",
                "allowedZones: {namespaces: {from: All}}",
            )),
        ))
    };
    let views = [
        zone("dns", "example.com", 2020),
        zone("shop", "shop.example.com", 2021),
    ];
    let table = "
        blog | - | - | Here DrawnAway
        blog | - | delegated | DrawnAway Here
        shop | - | - | DrawnAway Here
        shop | dns | - | Here DrawnAway
        blog | shop | - | Unresolved Unresolved
        shop | missing | - | Unresolved Unresolved";
    for row @ [namespace, pin, delegated, expected] in rows(table) {
        let covering = Covering {
            views: &views,
            delegates: &|_, _| !delegated.is_empty(),
            zone_exists: &|key| &*key.namespace != "missing",
        };
        let pin = (!pin.is_empty()).then(|| ObjectKey::new(pin, "main"));
        let route = |owner| covering.route(&ObjectKey::new(owner, "main"), namespace, pin.as_ref());
        assert_eq!(
            format!("{:?} {:?}", route("dns"), route("shop")),
            expected,
            "{row:?}"
        );
    }
}

#[test]
fn a_token_releases_only_the_list_that_it_was_shown_with() {
    let among = |entries: [&str; 2]| Held::among(&zone(""), entries.map(stored).into(), Vec::new());
    let shown = among(["a/x 1 held", "a/y lb"]);
    let status = shown.status.clone().unwrap();
    assert_eq!(status.records, ["www.example.com A from ingress/a/x"]);
    let metadata = format!(
        "annotations: {{dns.appthrust.io/approve-deletions: '{}'}}",
        status.token
    );
    let approving = Zone::new(typed(with_metadata(object("Zone", ""), &metadata)), None);
    assert_eq!(shown.entries.len(), 1);
    assert!(shown.is_approved(&approving));
    assert!(!shown.is_approved(&zone("")));
    assert!(!among(["a/x 1 held", "a/y lb held"]).is_approved(&approving));
}

#[test]
fn an_inherited_record_keeps_its_values_until_every_source_is_listed() {
    check("- | a/x 1 | inherits unsettled | keep what is there");
}
