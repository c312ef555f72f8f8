//! What is written, and how it reads back.

use super::*;

#[tokio::test]
async fn every_type_reads_back_as_written_and_is_edited_in_place() {
    let mut zone = Fixture::on(Plan::Free).await;
    let long = "x".repeat(400);
    for (name, kind, first, second) in [
        ("*", "A", "192.0.2.1", "192.0.2.2"),
        ("a", "AAAA", "2001:db8::1", "::ffff:192.0.2.1"),
        ("", "CNAME", "a.example.com", "_b.example.com"),
        ("", "TXT", r#""quoted" \ text"#, &long),
        ("", "MX", "10 mail.example.com", "20 mail.example.com"),
        ("", "CAA", r#"0 issue "a.test""#, r#"128 iodef "x:y""#),
        ("sub", "NS", "a.example.com", "b.example.com"),
        ("_sip._tcp", "SRV", "1 2 3 sip.example.com", "0 0 0 ."),
        ("1", "PTR", "a.example.com", "b.example.com"),
    ] {
        let key = key(name, kind);
        let mut ids = Vec::new();
        for value in [first, second] {
            let wanted = data(&key, &[value], None);
            assert_eq!(zone.records.normalize(&key, &wanted), None);
            let set = zone.write(&key, Some(wanted.clone())).await.unwrap();
            let set = set.unwrap();
            assert_eq!(set.data, wanted);
            ids.push(set.ids);
        }
        assert_eq!(ids[0], ids[1], "{kind}");
    }
    assert_eq!(zone.write(&key("*", "A"), None).await, Ok(None));
    assert_eq!(zone.fake.records(DOMAIN).unwrap().len(), 8);
}

#[tokio::test]
async fn an_edit_touches_only_what_differs_and_keeps_fields_that_are_not_ours() {
    let mut zone = Fixture::on(Plan::Pro).await;
    let key = key("www", "A");
    let settings = json!({"ipv4_only": true});
    for host in 1..=3 {
        let id = zone.seed("www", "A", &format!("192.0.2.{host}"));
        let patch = json!({"settings": settings});
        zone.fake.edit_record(DOMAIN, &id, patch).unwrap();
    }
    let wanted = data(&key, &["192.0.2.1", "192.0.2.9"], None);
    zone.write(&key, Some(wanted)).await.unwrap();

    let batch = &zone.fake.writes()[0].body;
    let counts = ["deletes", "patches", "posts"].map(|verb| batch[verb].as_array().unwrap().len());
    assert_eq!(counts, [1, 1, 0]);
    for record in zone.fake.records(DOMAIN).unwrap() {
        assert_eq!(record["settings"], settings);
    }
}

#[tokio::test]
async fn options_read_back_in_their_normal_form_and_can_be_cleared() {
    let mut zone = Fixture::on(Plan::Pro).await;
    let key = key("www", "A");
    for (given, ttl, normal) in [
        (
            json!({"proxied": true, "comment": "shop", "tags": ["b:", "a:1", "b:"]}),
            None,
            Some(json!({"ttl": "Auto", "proxied": true, "comment": "shop", "tags": ["a:1", "b:"]})),
        ),
        (
            json!({"proxied": false, "comment": "", "tags": []}),
            Some(300),
            None,
        ),
    ] {
        let given = data(&key, &["192.0.2.1", "192.0.2.2"], Some(given));
        let wanted = zone.records.normalize(&key, &given).unwrap();
        assert_eq!(wanted, Data::new(ttl, given.values().into(), normal));
        let set = zone.write(&key, Some(wanted.clone())).await.unwrap();
        assert_eq!(set.unwrap().data, wanted);
    }
}

#[tokio::test]
async fn a_set_whose_records_differ_equals_none_that_could_be_wanted() {
    let mut zone = Fixture::on(Plan::Pro).await;
    let key = key("www", "A");
    zone.seed("www", "A", "192.0.2.1");
    let odd = zone.seed("www", "A", "192.0.2.2");
    let wanted = data(&key, &["192.0.2.1", "192.0.2.2"], None);
    for patch in [
        json!({"ttl": 600}),
        json!({"proxied": true}),
        json!({"comment": "odd"}),
        json!({"tags": ["odd:"]}),
    ] {
        zone.fake.edit_record(DOMAIN, &odd, patch).unwrap();
        let mixed = zone.listed(&key).await.unwrap().data;
        assert_ne!(mixed, wanted);
        assert!(zone.records.normalize(&key, &mixed).is_some());
        let set = zone.write(&key, Some(wanted.clone())).await.unwrap();
        assert_eq!(set.unwrap().data, wanted);
    }
}

#[tokio::test]
async fn other_types_and_unicode_names_are_seen_and_apex_name_servers_are_in_no_way() {
    let mut zone = Fixture::on(Plan::Pro).await;
    zone.seed("svc", "HTTPS", "1 . alpn=h2");
    zone.seed("@", "NS", "ns.example.com");
    zone.seed("bücher", "TXT", "bare text");
    let snapshot = zone.records.list().await.unwrap();
    let node = snapshot.node(&key("svc", "A").name);
    assert!(node.has_others && node.sets.is_empty());
    assert_eq!(snapshot.node(&domain()), &Default::default());
    let key = key("xn--bcher-kva", "TXT");
    let set = zone.listed(&key).await.unwrap();
    assert_eq!(set.data, data(&key, &["bare text"], None));
}

#[tokio::test]
async fn nothing_is_written_over_or_beside_what_was_not_expected() {
    let mut zone = Fixture::on(Plan::Pro).await;
    let id = zone.seed("www", "A", "203.0.113.1");
    let before = zone.listed(&key("www", "A")).await;
    let patch = json!({"content": "203.0.113.2"});
    zone.fake.edit_record(DOMAIN, &id, patch).unwrap();
    let edit = Change {
        before,
        ..creation("www")
    };
    let removal = Change {
        after: None,
        ..edit.clone()
    };
    for change in [creation("www"), edit, removal] {
        for changes in [vec![change.clone()], vec![creation("new"), change]] {
            let result = zone.records.apply(&changes).await;
            assert!(matches!(result, Err(Error::Stale(_))), "{result:?}");
        }
    }
    assert_eq!(zone.fake.writes().len(), 0);

    zone.seed("alias", "CNAME", "a.example.com");
    let clash = [creation("new"), creation("alias")];
    let result = zone.records.apply(&clash).await;
    assert!(matches!(result, Err(Error::Stale(_))), "{result:?}");
    assert_eq!(zone.fake.records(DOMAIN).unwrap().len(), 2);
}

#[tokio::test]
async fn a_full_batch_takes_two_calls_and_one_edit_lists_nothing() {
    let mut zone = Fixture::on(Plan::Free).await;
    let full = 0..zone.records.capacity()[0];
    let changes: Vec<_> = full.map(|n| creation(&format!("host-{n}"))).collect();
    let start = zone.fake.calls().len();
    let mut sets = zone.records.apply(&changes).await.unwrap().sets;
    assert_eq!((sets.len(), zone.fake.calls().len()), (200, start + 2));

    let set = sets.remove(0);
    let edit = Change {
        key: set.key.clone(),
        after: Some(data(&set.key, &["192.0.2.2"], None)),
        before: Some(set),
    };
    zone.records.apply(&[edit]).await.unwrap();
    let calls = &zone.fake.calls()[start + 2..];
    assert!(calls.len() == 2 && calls[0].line.contains("name.exact="));
}

#[tokio::test]
async fn what_cannot_fit_the_quota_is_refused_without_a_request() {
    let mut zone = Fixture::on(Plan::Free).await;
    let ids: Vec<_> = (0..197)
        .map(|n| zone.seed(&format!("old-{n}"), "A", "192.0.2.1"))
        .collect();
    let changes: Vec<_> = (0..200).map(|n| creation(&format!("new-{n}"))).collect();
    let mut calls = vec![&changes[..]];
    while let Some(call) = calls.pop() {
        if zone.records.apply(call).await.is_err() && call.len() > 1 {
            let (first, second) = call.split_at(call.len() / 2);
            calls.extend([second, first]);
        }
    }
    assert_eq!(zone.fake.records(DOMAIN).unwrap().len(), 200);
    assert!(zone.fake.writes().len() <= 10);

    let (late, start) = ([creation("late")], zone.fake.calls().len());
    let result = zone.records.apply(&late).await;
    assert!(matches!(result, Err(Error::Refused(why)) if why.contains("quota")));
    assert_eq!(zone.fake.calls().len(), start);

    // Room shows in our own removal, in a listing, or after a while.
    zone.write(&key("new-0", "A"), None).await.unwrap();
    zone.records.apply(&late).await.unwrap();
    for (id, is_listed) in ids.iter().zip([true, false]) {
        let next = [creation(id)];
        assert!(zone.records.apply(&next).await.is_err());
        zone.fake.remove_record(DOMAIN, id).unwrap();
        assert!(zone.records.apply(&next).await.is_err());
        if is_listed {
            zone.records.list().await.unwrap();
        } else {
            tokio::time::pause();
            tokio::time::advance(std::time::Duration::from_secs(300)).await;
            tokio::time::resume();
        }
        zone.records.apply(&next).await.unwrap();
    }
}
