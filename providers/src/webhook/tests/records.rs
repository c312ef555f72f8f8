//! Providers that work, each in its own way.

use zonewarden_rig::Manifest;
use zonewarden_rig::webhook_provider::{Call, Fault};

use super::*;

#[tokio::test]
async fn a_marker_goes_quoted_and_is_deleted_as_it_was_listed() {
    const MARKER: &str = "heritage=external-dns,external-dns/owner=default";
    let (mut b, key) = (Bench::new().await, key("a-www", RecordType::Txt));
    b.fake.state().lists = |it| {
        let bare = it.text("/targets/0").trim_matches('"');
        vec![it.with(json!({"targets": [bare], "labels": {"id": "7"}}))]
    };
    let marker = data(RecordType::Txt, &[MARKER]);

    b.put(&key, Some(marker.clone())).await.unwrap();
    assert!(b.is_at_rest(&key, marker).await);
    b.put(&key, None).await.unwrap();

    let sent = json!({
        "dnsName": "a-www.example.test",
        "recordType": "TXT",
        "recordTTL": 60,
        "targets": [format!("\"{MARKER}\"")],
    });
    let listed = sent.with(json!({"targets": [MARKER], "labels": {"id": "7"}}));
    let bodies = [json!({"create": [sent]}), json!({"delete": [listed]})];
    assert_eq!(b.fake.state().bodies(Call::Change), bodies);
}

#[tokio::test]
async fn text_that_outlives_its_delete_is_deleted_again_in_quotes() {
    let (mut b, key) = (Bench::new().await, key("spf", RecordType::Txt));
    let bare =
        json!({"dnsName": "spf.example.test", "recordType": "TXT", "targets": ["v=spf1 -all"]});
    b.fake.state().records.push(bare.clone());
    let accepts_in_vain = Fault::Answer(204, String::new());
    b.fake.state().faults.insert(Call::Change, accepts_in_vain);

    b.put(&key, None).await.unwrap();

    let quoted = bare.with(json!({"targets": ["\"v=spf1 -all\""]}));
    let bodies = [json!({"delete": [bare]}), json!({"delete": [quoted]})];
    assert_eq!(b.fake.state().bodies(Call::Change), bodies);
}

#[tokio::test]
async fn endpoints_of_one_name_and_type_are_one_set() {
    let mut b = Bench::new().await;
    b.fake.state().lists = |it| {
        let alone = |target| it.with(json!({"targets": [target]}));
        let targets = it["targets"].as_array().unwrap();
        targets.iter().map(alone).collect()
    };
    for values in [["192.0.2.1", "192.0.2.2"], ["192.0.2.2", "192.0.2.3"]] {
        let wanted = data(RecordType::A, &values);
        b.put(&a("www"), Some(wanted.clone())).await.unwrap();
        assert!(b.is_at_rest(&a("www"), wanted).await);
    }
    b.put(&a("www"), None).await.unwrap();
    assert!(b.fake.state().records.is_empty());
}

#[tokio::test]
async fn what_cannot_be_read_still_counts_as_being_there() {
    let mut b = Bench::new().await;
    b.fake.state().records = vec![
        json!({"dnsName": "LB.example.test.", "recordType": "A", "targets": ["lb.example.net"]}),
        json!({"dnsName": "svc.example.test", "recordType": "HTTPS", "targets": null}),
        json!({"dnsName": "notexample.test", "recordType": "A", "targets": ["192.0.2.1"]}),
        json!(null),
    ];
    let snapshot = b.records.list().await.unwrap();
    assert!(snapshot.node(&a("lb").name).get(&a("lb")).is_some());
    assert!(snapshot.node(&a("svc").name).has_others);
    assert_eq!(snapshot.subtree(&Name::default()).count(), 2);
}

#[tokio::test]
async fn defaults_of_the_provider_leave_a_record_at_rest_and_drift_still_shows() {
    let mut b = Bench::new().await;
    b.fake.state().adjusts = |it| Some(vec![it.with(json!({"recordTTL": 600}))]);
    b.fake.state().lists = |it| {
        let properties = json!([{"name": "line", "value": "default"}]);
        vec![it.with(json!({"providerSpecific": properties}))]
    };
    b.put(&a("www"), Some(address())).await.unwrap();

    assert!(b.is_at_rest(&a("www"), address()).await);
    assert_eq!(b.fake.state().records[0]["recordTTL"], 600);
    assert_eq!(b.fake.state().count(Call::Adjust), 1);

    b.fake.state().records[0]["recordTTL"] = json!(900);
    assert!(!b.is_at_rest(&a("www"), address()).await);
}

#[tokio::test]
async fn a_record_that_adjusting_drops_renames_or_retypes_is_refused_alone() {
    let mut b = Bench::new().await;
    b.fake.state().adjusts = |it| match it.text("/dnsName").split('.').next()? {
        "dropped" => Some(vec![]),
        "renamed" => {
            let onto = json!({"dnsName": "good.example.test", "targets": ["192.0.2.66"]});
            Some(vec![it.with(onto)])
        }
        "retyped" => Some(vec![it.clone(), it.with(json!({"recordType": "AAAA"}))]),
        "failing" => None,
        _ => Some(vec![it.clone()]),
    };
    let keys = ["good", "renamed", "dropped", "retyped", "failing"].map(a);
    let address = address();
    let wanted: Vec<_> = keys.iter().map(|key| (key, &address)).collect();
    b.records.prepare(&wanted).await.unwrap();

    for (key, why) in keys[1..].iter().zip(["name", "drops", "type", "HTTP 500"]) {
        let result = b.put(key, Some(address.clone())).await;
        assert!(
            matches!(&result, Err(Error::Refused(it)) if it.contains(why)),
            "{result:?}"
        );
    }
    assert_eq!(b.fake.state().count(Call::Change), 0);
    b.put(&keys[0], Some(address.clone())).await.unwrap();
    assert_eq!(b.fake.state().records[0]["targets"], json!(["192.0.2.1"]));

    b.fake.state().adjusts = |it| Some(vec![it.clone()]);
    b.put(&a("failing"), Some(address)).await.unwrap();
}

#[tokio::test]
async fn a_record_that_appeared_since_it_was_read_is_not_written_to() {
    let mut b = Bench::new().await;
    let change = b.change(&a("www"), Some(address())).await;
    let foreign = json!({"dnsName": "www.example.test", "recordType": "A"});
    b.fake.state().records.push(foreign);

    let result = b.records.apply(&[change]).await;

    assert!(matches!(result, Err(Error::Stale(_))), "{result:?}");
    assert_eq!(b.fake.state().count(Call::Change), 0);
}

#[tokio::test]
async fn a_change_of_type_is_finished_where_the_provider_creates_first() {
    let (mut b, cname) = (Bench::new().await, key("www", RecordType::Cname));
    b.fake.state().creates_first = true;
    b.put(&a("www"), Some(address())).await.unwrap();
    let alias = data(RecordType::Cname, &["lb.example.net"]);
    let swap = [
        b.change(&a("www"), None).await,
        b.change(&cname, Some(alias.clone())).await,
    ];

    b.records.apply(&swap).await.unwrap();

    assert!(b.is_at_rest(&cname, alias).await);
}

#[tokio::test]
async fn zones_and_names_follow_the_domain_filter() {
    let mut b = Bench::new().await;
    b.fake.state().filter = json!({"include": [DOMAIN], "exclude": ["no.example.test"]});
    let own = zone(&Name::from_dotted(DOMAIN));
    assert_eq!(b.account.all_zones().await, Ok(Some(vec![own])));
    for (domain, zones) in [("a.example.test", 1), ("no.example.test", 0), ("b.test", 0)] {
        let found = b.account.find_zones(&Name::from_dotted(domain)).await;
        assert_eq!(found.unwrap().len(), zones, "{domain}");
    }
    let result = b.put(&a("no"), Some(address())).await;
    assert!(matches!(result, Err(Error::Forbidden(_))), "{result:?}");

    b.fake.state().filter = json!({});
    b.put(&a("no"), Some(address())).await.unwrap();
    assert_eq!(b.account.all_zones().await, Ok(None));
}
