//! Transfers, and the serial as a check for drift.

use zonewarden_crds::RecordType::*;
use zonewarden_rig::{Dns, Process, Scratch, TsigKey, free_address, tools};
use zonewarden_rules::observed::Change;
use zonewarden_rules::record::Key;

use crate::fixture::*;

fn addresses(count: usize) -> String {
    (0..count)
        .map(|n| format!("host{n} A 192.0.2.1\n"))
        .collect()
}

#[tokio::test]
async fn a_large_transfer_is_complete_or_an_error() {
    let (bind, mut records) = serve(&addresses(20_000)).await;
    let snapshot = records.list().await.unwrap();
    assert_eq!(snapshot.subtree(&name("")).count(), 20_001);
    for n in 0..20_000 {
        let set = find(&snapshot, &format!("host{n}"), A);
        assert_eq!(
            (&set.data, &set.handle),
            (&data(A, 300, &["192.0.2.1"]), &None)
        );
    }

    let mut records = open(relay(bind.address(), |_| {}).await, bind.key(), ZONE).await;
    assert_fails!(records.list().await, Unavailable, "closed the connection");
}

#[tokio::test]
async fn a_refused_transfer_is_denied() {
    let (dir, address) = (Scratch::new("bind").unwrap(), free_address().unwrap());
    let key = TsigKey::generate("hmac-sha256");
    let config = format!(
        r#"key "{}" {{ algorithm {}; secret "{}"; }};
        controls {{ }};
        options {{
            directory "{}"; pid-file none; session-keyfile none;
            listen-on port {} {{ {}; }}; listen-on-v6 {{ none; }};
            recursion no; dnssec-validation no; notify no; allow-transfer {{ none; }};
        }};
        zone "{ZONE}" {{ type primary; file "zone"; }};"#,
        key.name,
        key.algorithm,
        key.secret,
        dir.path().display(),
        address.port(),
        address.ip(),
    );
    let config = dir.write("named.conf", config).unwrap();
    let zone = "@ 60 SOA ns.invalid. admin.invalid. 1 60 60 60 60\n@ 60 NS ns.invalid.\n";
    dir.write("zone", zone).unwrap();
    let (program, args) = (
        tools::find("named").unwrap(),
        ["-g", "-4", "-n", "1", "-c", &config],
    );
    let mut named = Process::spawn(&program, args, &[], &dir).unwrap();
    let answers = async || Dns::new(address).serial(ZONE).await.map(drop);
    named.ready(answers).await.unwrap();

    let mut records = open(address, &key, ZONE).await;
    assert_fails!(records.list().await, Denied, "allow the key to transfer");
}

#[tokio::test]
async fn odd_records_are_listed_and_can_be_deleted() {
    let (bind, mut records) = serve(
        r#"
MiXed CNAME Target.Example.NET.
mail MX 10 Mail.Example.NET.
a\.b\000\255 TXT "binary owner"
pointer PTR a\.b\032c.example.net.
empty TXT ""
twice TXT "ab"
twice TXT "a" "b"
bytes TXT "\000\255"
caa CAA 1 IsSuE "\255;;= ="
caa CAA 128 iodef "not a URL"
caa CAA 0 averyveryverylongtagname ""
other TYPE65280 \# 2 abcd
other HINFO "a" "b"
key KEY 512 3 200 AAAA
"#,
    )
    .await;
    let snapshot = records.list().await.unwrap();
    assert_eq!(
        find(&snapshot, "mixed", Cname).data,
        data(Cname, 300, &["target.example.net"])
    );
    assert_eq!(find(&snapshot, "empty", Txt).data, data(Txt, 300, &[""]));
    assert_eq!(
        find(&snapshot, "twice", Txt).data,
        data(Txt, 300, &["ab", "ab"])
    );
    assert_eq!(find(&snapshot, "caa", Caa).data.values().len(), 3);
    assert!(snapshot.node(&name("other")).has_others);
    assert!(!snapshot.node(&name("key")).has_others);

    let apex = name("");
    let sets = snapshot
        .subtree(&apex)
        .skip(1)
        .flat_map(|(_, node)| &node.sets);
    records
        .apply(&sets.map(delete).collect::<Vec<_>>())
        .await
        .unwrap();
    let left = bind.dump(ZONE).await.unwrap();
    let left: Vec<_> = left.iter().map(|line| &line.record_type).collect();
    assert_eq!(left, ["NS", "KEY", "HINFO", "TYPE65280"]);
}

#[tokio::test]
async fn only_foreign_writes_count_as_a_change() {
    let (bind, mut records) = serve("").await;
    assert_eq!(records.is_unchanged().await, Ok(false));
    records.list().await.unwrap();
    assert_eq!(records.is_unchanged().await, Ok(true));

    let sets = records
        .apply(&[create("app", A, &["192.0.2.1"])])
        .await
        .unwrap()
        .sets;
    let swap = [delete(&sets[0]), create("app", Cname, &["example.net"])];
    let sets = records.apply(&swap).await.unwrap().sets;
    let outside = Change {
        key: Key {
            name: name("").parent().unwrap(),
            ..key("", A)
        },
        ..create("", A, &["192.0.2.1"])
    };
    assert_fails!(records.apply(&[outside]).await, Refused, "NOTZONE");
    assert_eq!(records.is_unchanged().await, Ok(true));

    // An identical rewrite leaves the serial alone. Counting it would hide the foreign write.
    records
        .apply(&[edit(&sets[0], 300, &["example.net"])])
        .await
        .unwrap();
    bind.update(ZONE, "add foreign.example.com 60 A 192.0.2.9")
        .await
        .unwrap();
    assert_eq!(records.is_unchanged().await, Ok(false));
    records.apply(&[delete(&sets[0])]).await.unwrap();
    assert_eq!(records.is_unchanged().await, Ok(false));

    records.list().await.unwrap();
    assert_eq!(records.is_unchanged().await, Ok(true));
}
