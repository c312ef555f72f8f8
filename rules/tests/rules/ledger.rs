//! Clusters hold entries in this format, so the literal below must never be edited to fit the code.

use serde_json::{Value as Json, json};
use zonewarden_crds::Reason;
use zonewarden_rules::ledger::{Entry, Order, Proof, Report};

use crate::fixtures::*;

const GOLDEN: &str = r#"
metadata:
  name: www-example-com-a-34d0ecf4dabff9b0e757
  labels:
    externaldns.k8s.io/owner: blue
    dns.appthrust.io/zone-namespace: dns
    dns.appthrust.io/zone-name: main
    dns.appthrust.io/held: "true"
spec:
  endpoint:
    dnsName: www.example.com
    recordType: A
    setIdentifier: eu
    recordTTL: 60
    targets: [192.0.2.1]
    labels:
      owner: blue
      resource: recordset/shop/web
      zone: dns/main
      name: www
      options: '{"weight":5}'
      adoption: '{"enabled":true}'
      replaces: one,two
      order: delete
status:
  conditions:
    - {type: Ready, status: "False", reason: Failed, message: down,
       observedGeneration: 3, lastTransitionTime: "2026-01-01T00:00:00Z"}
    - {type: Owned, status: Unknown, reason: Pending,
       message: '{"pending":"66dbeef80d1246109dd95be1e58e668b","scope":"acme/account/zone"}',
       observedGeneration: 3, lastTransitionTime: "2026-01-01T00:00:00Z"}
    - {type: Programmed, status: "False", reason: ProviderUnavailable, message: down,
       observedGeneration: 3, lastTransitionTime: "2026-01-01T00:00:00Z"}
    - {type: ProviderData, status: "True", reason: Reported, message: '{"id":7}',
       observedGeneration: 3, lastTransitionTime: "2026-01-01T00:00:00Z"}
"#;

fn golden() -> (Json, Order, Report) {
    let mut order = order("shop/web A/eu");
    order.data.options = Some(yaml("weight: 5").into());
    order.adoption = Some(yaml("enabled: true").into());
    order.replaces = vec!["one".into(), "two".into()];
    (order.delete, order.held) = (true, true);
    let proof = Proof {
        leaving: false,
        adopted: None,
        ttl: None,
        scope: "acme/account/zone".into(),
        pending: Some(order.data.digest().into()),
    };
    let mut report = Report::failed(3, Some(proof), Reason::ProviderUnavailable, "down");
    report.provider_data = Some(yaml("id: 7").into());
    (serde_saphyr::from_str(GOLDEN).unwrap(), order, report)
}

#[test]
fn the_stored_format_reads_back() {
    let (stored, order, report) = golden();
    let entry = Entry::read(typed(stored), "blue").unwrap();
    assert_eq!((entry.order, &*entry.report), (order, &report));
}

#[test]
fn the_stored_format_is_written_identically() {
    let (stored, order, report) = golden();
    let written = json!({
        "metadata": {"name": order.object_name(), "labels": order.labels("blue")},
        "spec": order.spec("blue", "acme"),
        "status": {"conditions": report.conditions(&typed(json!(NOW)))},
    });
    assert_eq!(written, stored);
}

#[test]
fn deleting_an_entry_is_no_order_to_delete() {
    let stored = merge(
        golden().0,
        yaml("spec: {endpoint: {labels: {order: null}}}"),
    );
    assert!(
        !Entry::read(typed(with_metadata(stored, DELETING)), "blue")
            .unwrap()
            .order
            .delete
    );
}
