//! Writes: what they leave in the zone, and when they leave it alone.

use zonewarden_crds::RecordType::*;
use zonewarden_rig::Bind;

use crate::fixture::*;

#[tokio::test]
async fn every_type_is_created_edited_and_deleted() {
    let (bind, mut records) = serve("").await;
    let empty = bind.dump(ZONE).await.unwrap();
    for (owner, kind, first, second) in [
        ("*.app", A, "192.0.2.1", "192.0.2.2"),
        ("", Aaaa, "2001:db8::1", "::ffff:192.0.2.1"),
        (
            "",
            Caa,
            r#"0 issue "ca.example; a=b""#,
            r#"128 iodef "mailto:a@example.net""#,
        ),
        ("app", Cname, "a.example.net", "_b.example.com"),
        ("", Mx, "10 mail.example.net", "0 ."),
        ("sub", Ns, "a.example.net", "b.example.net"),
        ("1", Ptr, "a.example.net", "b.example.com"),
        ("_sip._tcp", Srv, "10 5 5061 sip.example.net.", "0 0 0 ."),
        ("_txt", Txt, "plain", r#"with "quotes"; and \"#),
    ] {
        let mut change = create(owner, kind, &[first]);
        // The second step changes only the TTL.
        for (ttl, next) in [(60, first), (60, second), (30, first)] {
            let sets = records
                .apply(std::slice::from_ref(&change))
                .await
                .unwrap()
                .sets;
            assert_eq!(
                (Some(&sets[0].data), &sets[0].handle),
                (change.after.as_ref(), &None)
            );
            assert_eq!(find(&records.list().await.unwrap(), owner, kind), &sets[0]);
            change = edit(&sets[0], ttl, &[next]);
        }
        let last = change.before.unwrap();
        assert_eq!(records.apply(&[delete(&last)]).await.unwrap().sets, []);
        assert_eq!(bind.dump(ZONE).await.unwrap(), empty);
    }
}

#[tokio::test]
async fn a_zone_that_is_not_as_expected_takes_none_of_the_changes() {
    let lines = "grown A 192.0.2.1\ngone A 192.0.2.1\nalias CNAME example.net.\n\
                 both A 192.0.2.1\nboth TXT text\nother HINFO a b";
    let (bind, mut records) = serve(lines).await;
    let snapshot = records.list().await.unwrap();
    let meanwhile = "add grown.example.com 300 A 192.0.2.2\ndelete gone.example.com A";
    bind.update(ZONE, meanwhile).await.unwrap();
    let before = bind.dump(ZONE).await.unwrap();
    let address = |owner| find(&snapshot, owner, A);
    let alias = |owner| create(owner, Cname, &["example.org"]);
    for mut changes in [
        vec![create("both", A, &["192.0.2.1"])],
        vec![edit(address("grown"), 300, &["192.0.2.3"])],
        vec![delete(address("grown"))],
        vec![delete(address("gone"))],
        vec![create("alias", Txt, &["text"])],
        vec![alias("alias")],
        vec![alias("other")],
        vec![delete(address("both")), alias("both")],
    ] {
        changes.push(create("bystander", A, &["192.0.2.1"]));
        assert_fails!(records.apply(&changes).await, Stale, "no longer");
        assert_eq!(bind.dump(ZONE).await.unwrap(), before);
    }
}

#[tokio::test]
async fn addresses_and_a_cname_swap_in_one_transaction() {
    let (bind, mut records) = serve("app A 192.0.2.1\napp AAAA 2001:db8::1\nx.app TXT below").await;
    let (dns, snapshot) = (bind.dns(), records.list().await.unwrap());
    let mut swap: Vec<_> = snapshot
        .node(&name("app"))
        .sets
        .iter()
        .map(delete)
        .collect();
    swap.push(create("app", Cname, &["example.net"]));
    let sets = records.apply(&swap).await.unwrap().sets;
    dns.expect("app.example.com", "CNAME", &["example.net."])
        .await
        .unwrap();

    let back = [delete(&sets[0]), create("app", A, &["192.0.2.2"])];
    records.apply(&back).await.unwrap();
    dns.expect("app.example.com", "A", &["192.0.2.2"])
        .await
        .unwrap();
    assert_eq!(dns.serial(ZONE).await.unwrap(), 3);
}

#[tokio::test]
async fn a_swap_that_the_server_ignores_is_taken_back() {
    let lines = "app A 192.0.2.1\napp HINFO a b\nfine A 192.0.2.1\nsplit TXT a b";
    let (bind, mut records) = serve(lines).await;
    let (before, snapshot) = (
        bind.dump(ZONE).await.unwrap(),
        records.list().await.unwrap(),
    );
    let changes = [
        delete(find(&snapshot, "fine", A)),
        create("fine", Cname, &["example.net"]),
        delete(find(&snapshot, "app", A)),
        create("app", Cname, &["example.net"]),
        edit(find(&snapshot, "split", Txt), 60, &["new"]),
        create("bystander", A, &["192.0.2.1"]),
    ];
    assert_fails!(
        records.apply(&changes).await,
        Refused,
        "ignored app.example.com CNAME"
    );
    assert_eq!(bind.dump(ZONE).await.unwrap(), before);
}

#[tokio::test]
async fn what_the_server_would_ignore_is_refused_unsent() {
    let (bind, mut records) = serve("").await;
    let snapshot = records.list().await.unwrap();
    let alias = |owner| create(owner, Cname, &["example.net"]);
    for (changes, why) in [
        (vec![delete(find(&snapshot, "", Ns))], "apex"),
        (vec![alias("")], "apex"),
        (vec![create("*", Ns, &["example.net"])], "wildcard"),
        (vec![alias("app"), create("app", Txt, &["text"])], "beside"),
        (vec![create("app", A, &[])], "at least one value"),
        (vec![create("app", Txt, &[&"x".repeat(70_000)])], "65535"),
    ] {
        assert_fails!(records.apply(&changes).await, Refused, why);
    }
    assert_eq!(bind.dns().serial(ZONE).await.unwrap(), 1);
}

#[tokio::test]
async fn a_refusal_names_its_code() {
    let bind = Bind::builder().zone(ZONE, "").refuse("locked.example.com");
    let bind = bind.start().await.unwrap();
    let mut records = open(bind.address(), bind.key(), ZONE).await;
    let changes = ["app", "locked"].map(|owner| create(owner, A, &["192.0.2.1"]));
    assert_fails!(records.apply(&changes).await, Forbidden, "REFUSED");
    assert_eq!(bind.dns().serial(ZONE).await.unwrap(), 1);
}

#[tokio::test]
async fn a_key_that_is_denied_for_one_change_only_is_a_refusal() {
    let (bind, _) = serve("").await;
    // A damaged signature makes BIND deny just this update, as Knot does for a name outside its ACL.
    let relay = relay(bind.address(), |request| {
        if request.windows(6).any(|label| label == b"locked") {
            request[request.len() - 10] ^= 1;
        }
    });
    let mut records = open(relay.await, bind.key(), ZONE).await;
    let changes = [create("locked", A, &["192.0.2.1"])];
    assert_fails!(records.apply(&changes).await, Forbidden, "not this name");
    assert_eq!(bind.dns().serial(ZONE).await.unwrap(), 1);
}

#[tokio::test]
async fn long_text_is_split_at_255_bytes() {
    let (bind, mut records) = serve("").await;
    for (owner, length) in [("a", 400), ("b", 4000)] {
        let change = create(owner, Txt, &[&"x".repeat(length)]);
        let sets = records.apply(&[change]).await.unwrap().sets;
        assert_eq!(find(&records.list().await.unwrap(), owner, Txt), &sets[0]);
    }
    let dump = bind.dump(ZONE).await.unwrap();
    let strings = |index: usize| -> Vec<_> {
        dump[index]
            .data
            .split(' ')
            .map(|quoted| quoted.len() - 2)
            .collect()
    };
    assert_eq!(strings(0), [255, 145]);
    assert_eq!(strings(1), [vec![255; 15], vec![175]].concat());
}

#[tokio::test]
async fn text_split_elsewhere_is_equal_and_can_be_changed() {
    let (bind, mut records) = serve("a TXT one two\nb TXT o netw o").await;
    let snapshot = records.list().await.unwrap();
    let (a, b) = (find(&snapshot, "a", Txt), find(&snapshot, "b", Txt));
    assert_eq!([&a.data, &b.data], [&data(Txt, 300, &["onetwo"]); 2]);

    records
        .apply(&[edit(a, 300, &["three"]), delete(b)])
        .await
        .unwrap();
    bind.dns()
        .expect("a.example.com", "TXT", &["three"])
        .await
        .unwrap();
    bind.dns()
        .expect("b.example.com", "TXT", &[])
        .await
        .unwrap();
}

#[tokio::test]
async fn batches_cut_by_weight_all_fit() {
    let (bind, mut records) = serve("").await;
    let (text, capacity) = ("x".repeat(100), records.capacity());
    let (mut batches, mut used) = (vec![vec![]], 0);
    for n in 0..2000 {
        let change = create(&format!("text{n}"), Txt, &[&text]);
        let [bytes, _] = records.weight(&change);
        if used + bytes > capacity[0] {
            batches.push(vec![]);
            used = 0;
        }
        used += bytes;
        batches.last_mut().unwrap().push(change);
    }
    assert!(batches.len() < 10, "the weights waste room");
    for batch in batches {
        assert_eq!(records.apply(&batch).await.unwrap().sets.len(), batch.len());
    }
    assert_eq!(bind.dump(ZONE).await.unwrap().len(), 2001);
}
