//! Which external zone a ZoneUnit gets, and what it stores about that.

use serde_json::{Value as Json, json};
use zonewarden_crds::Reason;
use zonewarden_rules::condition::State;
use zonewarden_rules::list;
use zonewarden_rules::name::Name;
use zonewarden_rules::object::Unit;
use zonewarden_rules::observed::{Observed, Snapshot};
use zonewarden_rules::zone::external::{
    self, Binding, Choice, Creation, ExternalZone, Search, Tenure, Trouble,
};
use zonewarden_rules::zone::progress::Progress;

use crate::fixtures::*;

/// The unit of `dns/main`, in the state that the words describe. Its account is `here`.
fn unit(words: &str) -> Unit {
    let sound = "domainName: example.com, uid: u, mayAdopt: true,
        ref: {namespace: dns, name: main}, zoneClassRef: {namespace: dns, name: main}";
    let mut metadata =
        yaml("namespace: dns, name: main, creationTimestamp: '2025-06-01T00:00:00Z'");
    let (mut zone, mut state) = (yaml(sound), json!({}));
    for word in words.split_whitespace() {
        let (part, patch) = match word {
            "bound" => (&mut state, "account: here, zone: Z1"),
            "bound-elsewhere" => (&mut state, "account: there, zone: Z1"),
            "creating" => (&mut state, "creating: {account: here, token: earlier}"),
            "creating-at-5000" => (&mut state, "creating: {account: here, token: z-5000}"),
            "creating-elsewhere" => (&mut state, "creating: {account: there, token: earlier}"),
            "adopts-Z1" => (&mut zone, "adoption: {id: Z1}"),
            "adopts-Z2" => (&mut zone, "adoption: {id: Z2}"),
            "ungranted" => (&mut zone, "mayAdopt: false"),
            "no-creation" => (&mut zone, "parameters: {zoneCreationPolicy: Deny}"),
            "twins" => (&mut zone, "parameters: {sameNameZonePolicy: Allow}"),
            "deletes" => (&mut zone, "parameters: {zoneDeletionPolicy: Delete}"),
            "older" => (
                &mut metadata,
                "name: a, creationTimestamp: '2025-01-01T00:00:00Z'",
            ),
            "newer" => (
                &mut metadata,
                "name: b, creationTimestamp: '2025-12-01T00:00:00Z'",
            ),
            _ => panic!("{word}"),
        };
        *part = merge(part.take(), yaml(patch));
    }
    typed(json!({
        "metadata": metadata,
        "spec": {"provider": {"name": "acme", "version": "v1"}, "zone": zone},
        "status": {"zone": {"provider": {"state": state}}},
    }))
}

/// Zones written as `ID` or `ID:trait`.
fn zones(words: &str) -> Vec<ExternalZone> {
    let zone = |word: &str| {
        let (id, mark) = word.split_once(':').unwrap_or((word, ""));
        let domain = if mark == "net" { "net" } else { "com" };
        ExternalZone {
            id: id.into(),
            domain: Name::from_dotted(&format!("example.{domain}")),
            name_servers: vec!["ns.example".into()],
            data: Some(json!({"id": id})),
            private: mark == "private",
            created: Some(if mark == "old" { 1000 } else { 9000 }),
            token: match mark {
                "ours" => Some("zonewarden-u-1".into()),
                "theirs" => Some("zonewarden-uu-1".into()),
                _ => None,
            },
        }
    };
    words.split_whitespace().map(zone).collect()
}

fn binding() -> Binding {
    typed(yaml("account: here, zone: Z1"))
}

fn brief(result: Result<String, Trouble>) -> String {
    result.unwrap_or_else(|(reason, _)| reason.to_string())
}

/// Each row has a unit, the zones that the provider gave, and what `decide` makes of them.
fn check(table: &str, decide: impl Fn(Search<'_>, Vec<ExternalZone>) -> Result<String, Trouble>) {
    for [words, found, expected] in rows(table) {
        let unit = unit(words);
        let result = decide(Search::new(&unit, "here", Some("id")), zones(found));
        assert_eq!(brief(result), expected, "{words} / {found}");
    }
}

#[test]
fn the_id_to_look_up_is_the_bound_one_or_a_granted_adoption() {
    let table = "
        - | - | -
        bound | - | Z1
        bound-elsewhere | - | -
        adopts-Z1 | - | Z1
        adopts-Z1 ungranted | - | DeniedByPolicy
        bound adopts-Z1 ungranted | - | Z1
        bound adopts-Z2 | - | ManagedResourceMismatch
        bound-elsewhere adopts-Z2 | - | Z2";
    check(table, |search, _| {
        Ok(search.known_id()?.unwrap_or_default().into())
    });
}

#[test]
fn a_zone_found_by_id_must_be_of_the_domain_and_an_adopted_one_must_exist() {
    let table = "
        bound | Z1 | Z1
        bound | - | -
        adopts-Z1 | Z1 | Z1
        adopts-Z1 | Z1:net | ExternalResourceMismatch
        adopts-Z1 | - | ExternalResourceNotFound
        bound adopts-Z1 | - | ExternalResourceNotFound";
    check(table, |search, mut found| {
        Ok(search.check_known(found.pop())?.unwrap_or_default().id)
    });
}

#[test]
fn a_zone_found_by_domain_is_ours_only_by_binding_mark_or_a_create_under_way() {
    let table = "
        - | - | rivals []
        - | Z1 Z2:private Z3:theirs | rivals [Z1, Z3]
        - | Z1 Z2:ours | take Z2
        bound | Z2 Z1 | take Z1
        bound-elsewhere | Z1 | rivals [Z1]
        creating | Z1 | take Z1 if empty
        creating | Z1:theirs | rivals [Z1]
        creating | Z1 Z2 | rivals [Z1, Z2]
        creating-elsewhere | Z1 | rivals [Z1]";
    check(table, |search, found| {
        Ok(match search.choose(found) {
            Choice::Take(zone) => format!("take {}", zone.id),
            Choice::TakeIfEmpty(zone) => format!("take {} if empty", zone.id),
            Choice::None { rivals } => format!("rivals [{}]", list(rivals.iter().map(|z| &z.id))),
        })
    });
}

#[test]
fn a_zone_that_cannot_be_created_is_taken_only_with_a_grant() {
    let table = "
        - | Z1 | Z1
        - | - | ExternalResourceNotFound
        ungranted | Z1 | DeniedByPolicy
        ungranted | - | DeniedByPolicy
        bound ungranted | Z1 | Z1
        bound ungranted | - | ExternalResourceNotFound";
    check(table, |search, found| Ok(search.choose_existing(found)?.id));
}

#[test]
fn a_creation_needs_the_classs_leave_and_keeps_its_token() {
    let table = "
        - | - | zonewarden-u-7
        ungranted | - | zonewarden-u-7
        creating | - | earlier
        creating-elsewhere | - | zonewarden-u-7
        - | Z1 | ProviderConflict
        twins | Z1 | zonewarden-u-7
        no-creation | - | DeniedByPolicy";
    check(table, |search, rivals| {
        Ok(search.creation(&rivals, 7)?.token)
    });
}

#[test]
fn only_a_unit_with_tenure_deletes_a_zone_and_only_if_told_to() {
    for (words, expected) in [
        ("bound deletes", true),
        ("creating deletes", true),
        ("adopts-Z1 deletes", false),
        ("bound", false),
    ] {
        assert_eq!(external::deletes_zone(&unit(words)), expected, "{words}");
    }
}

#[test]
fn an_unanswered_create_explains_no_older_zone_and_stays_in_doubt_for_a_while() {
    let unit = unit("creating-at-5000");
    let search = Search::new(&unit, "here", None);
    assert!(matches!(search.choose(zones("Z1")), Choice::TakeIfEmpty(_)));
    assert!(matches!(
        search.choose(zones("Z1:old")),
        Choice::None { .. }
    ));
    let doubts = [(true, 5010), (true, 9000), (false, 9000)];
    assert_eq!(
        doubts.map(|(is_taken, now)| search.is_in_doubt(is_taken, now)),
        [true, false, true]
    );
}

#[test]
fn a_zone_is_empty_with_nothing_but_its_own_name_servers() {
    let domain = Name::from_dotted("example.com");
    let table = "
        NS | example.com | -
        NS | sub.example.com | ProviderConflict
        A | example.com | ProviderConflict
        other | example.com | ProviderConflict";
    for [kind, name, expected] in rows(table) {
        let (mut snapshot, name) = (Snapshot::default(), Name::from_dotted(name));
        if kind == "other" {
            snapshot.insert_other(name, "LOC");
        } else {
            let mut order = order(&format!("a/x {kind}"));
            order.key.name = name;
            snapshot.insert(Observed {
                key: order.key,
                data: order.data,
                handle: None,
                ids: Box::default(),
            });
        }
        let result = external::check_empty(&domain, &snapshot);
        assert_eq!(brief(result.map(|()| String::new())), expected, "{kind}");
    }
}

#[test]
fn a_zone_stays_with_the_unit_that_is_bound_to_it_and_then_with_the_oldest() {
    let table = "
        - | older | -
        - | newer bound | ProviderConflict
        - | older bound-elsewhere | -
        bound | bound | -
        bound | newer bound | -
        bound | older bound | ProviderConflict";
    for [own, other, expected] in rows(table) {
        let result = external::check_sole(&unit(own), &binding(), [&unit(other)].into_iter());
        let result = brief(result.map(|()| String::new()));
        assert_eq!(result, expected, "{own} / {other}");
    }
}

/// Clusters hold these forms, so the literals must never be edited to fit the code.
#[test]
fn tenure_and_scope_are_stored_formats() {
    let creation = Creation {
        account: "here".into(),
        token: "t".into(),
    };
    let creating = r#""creating":{"account":"here","token":"t"}"#;
    for (stored, binding, creating) in [
        (r#""account":"here","zone":"Z1""#, Some(binding()), None),
        (creating, None, Some(creation.clone())),
        (
            &format!(r#""account":"here","zone":"Z1",{creating}"#),
            Some(binding()),
            Some(creation),
        ),
    ] {
        let stored: Json = serde_json::from_str(&format!("{{{stored}}}")).unwrap();
        let tenure = Tenure { binding, creating };
        assert_eq!(json!(tenure), stored);
        assert_eq!(typed::<Tenure>(stored), tenure);
    }
    assert_eq!(&*binding().scope("acme"), "acme/here/Z1");
}

#[test]
fn each_step_keeps_what_it_does_not_speak_of() {
    let (binding, zone) = (binding(), zones("Z1").remove(0));
    let creation = typed(yaml("account: here, token: t"));
    let trouble = |reason| (reason, "why".to_owned());
    let bound = |trouble| Progress::Bound {
        binding: &binding,
        zone: &zone,
        trouble,
    };
    let steps = [
        Progress::Creating(&creation),
        Progress::Stuck(trouble(Reason::ProviderUnavailable)),
        Progress::NotCreated(trouble(Reason::ProviderAccessDenied)),
        Progress::Creating(&creation),
        bound(None),
        bound(Some(trouble(Reason::ProviderIdentityNotReady))),
        Progress::Stuck(trouble(Reason::ManagedResourceMismatch)),
        Progress::Released,
    ];
    let table = "
        Accepted ProviderChangePending | creating
        Accepted ProviderUnavailable | creating
        Accepted ProviderAccessDenied | -
        Accepted ProviderAccessDenied | creating
        Accepted Programmed | bound, data
        Accepted ProviderIdentityNotReady | bound, data
        ManagedResourceMismatch Reconciling | bound, data
        Accepted ProviderChangePending | released";
    let mut unit = unit("");
    for (step, [reasons, kept]) in steps.into_iter().zip(rows(table)) {
        unit.status = step.clone().status(&unit, 1, &typed(json!(NOW)));
        let later = typed(json!("2026-02-02T00:00:00Z"));
        assert_eq!(step.status(&unit, 1, &later), unit.status, "{reasons}");

        let (status, tenure) = (unit.status.zone.clone().unwrap(), Tenure::of(&unit));
        let reason = |of| State::find(&status.conditions, of).unwrap().reason;
        assert_eq!(
            [reason("Accepted"), reason("Programmed")].join(" "),
            reasons
        );
        let facts = [
            tenure.creating.map(|_| "creating"),
            tenure.binding.map(|_| "bound"),
            status.provider.and_then(|p| p.data).map(|_| "data"),
            State::find(&unit.status.conditions, "Released").map(|_| "released"),
        ];
        assert_eq!(list(facts.into_iter().flatten()), kept, "{reasons}");
    }
}
