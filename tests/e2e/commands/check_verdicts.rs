//! One table of manifests, put to `zonewarden check` and, through kubectl, to the real API server
//! and the webhook.

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use zonewarden_rig::{Manifest, Scratch, namespace};

use super::check::{self, run};
use crate::world::World;
use Verdict::{Admitted, Noted, Refused, Warned};

#[derive(Clone, Copy, Debug)]
enum Verdict {
    Admitted,
    /// Admitted in silence, but `check` warns of this.
    Noted(&'static str),
    /// Both warn of this.
    Warned(&'static str),
    /// `check` says this.
    Refused(&'static str),
}

/// A sound manifest, and edits of it: the text to replace, what replaces it, and the verdict.
type Table = (
    &'static str,
    &'static [(&'static str, &'static str, Verdict)],
);

const RECORD: &str = "\
apiVersion: dns.appthrust.io/v1alpha1
kind: RecordSet
metadata:
  name: new
  namespace: verdicts-shop
spec:
  zoneRef: {namespace: verdicts, name: main}
  provider: {name: rfc2136.dns.appthrust.io, version: v1alpha1}
  name: shop
  ttl: 300
  type: A
  a: {addresses: [192.0.2.1]}
";

const BODY: &str = "type: A\n  a: {addresses: [192.0.2.1]}";

const ZONE: &str = "\
apiVersion: dns.appthrust.io/v1alpha1
kind: Zone
metadata: {name: new, namespace: verdicts}
spec:
  domainName: new.test
  provider: {name: rfc2136.dns.appthrust.io, version: v1alpha1}
  zoneClassRef: {namespace: verdicts, name: main}
  allowedRecordSets:
    - namespaces: {selector: {matchLabels: {team: shop}}}
      records: [{name: {pattern: www}, types: [A]}]
";

const CLASS: &str = "\
apiVersion: dns.appthrust.io/v1alpha1
kind: ZoneClass
metadata: {name: new, namespace: verdicts}
spec:
  provider: {name: route53.dns.appthrust.io, version: v1alpha1}
  controllerName: route53.dns.appthrust.io/controller
  identityRef: {name: aws}
  parameters: {zoneDeletionPolicy: Retain}
";

const IDENTITY: &str = "\
apiVersion: route53.dns.appthrust.io/v1alpha1
kind: Route53Identity
metadata: {name: new, namespace: verdicts}
spec: {accountID: '123456789012', region: us-east-1, credentials: {runtime: {}}}
";

const WEBHOOK: &str = "\
apiVersion: webhook.dns.appthrust.io/v1alpha1
kind: WebhookIdentity
metadata: {name: new, namespace: verdicts}
spec: {url: 'http://localhost:8888'}
";

const ALIASED: &str = "\
apiVersion: dns.appthrust.io/v1alpha1
kind: RecordSet
metadata: {name: new, namespace: verdicts}
spec:
  zoneRef: {name: main}
  provider: {name: route53.dns.appthrust.io, version: v1alpha1}
  name: shop
  type: A
  options: {alias: {dnsName: lb.example.com, hostedZoneID: Z123, evaluateTargetHealth: false}}
";

const NAMESPACE: &str = "apiVersion: v1\nkind: Namespace\nmetadata: {name: verdicts-new}\n";

#[rustfmt::skip]
const TABLES: &[Table] = &[
    (RECORD, &[
        // The webhook's part.
        ("", "", Admitted),
        ("192.0.2.1", "192.0.2.300", Refused("12:19: error: RecordSet verdicts-shop/new: spec.a.addresses[0]")),
        ("name: shop", "name: Login", Refused("name is not granted")),
        ("name: shop", "name: shop.verdicts.test", Refused("must be relative")),
        ("verdicts-shop", "default", Refused("namespace is not granted")),
        (BODY, "type: PTR\n  ptr: {targets: [a.test]}", Refused("type is not granted")),
        ("ttl: 300", "ttl: -1", Refused("spec.ttl")),
        ("rfc2136", "rfc2137", Refused("no such Provider")),
        ("rfc2136", "route53", Refused("differs from the provider")),
        ("ttl: 300", "ttl: 300\n  adoption: {enabled: 1}", Refused("spec.adoption.enabled")),
        ("name: shop", "name: taken", Warned("verdicts/taken already claims taken.verdicts.test A")),
        // The API server's.
        ("ttl:", "tll:", Refused("10:3: error: RecordSet verdicts-shop/new: spec.tll: is not a known field; did you mean ttl?")),
        ("zoneRef", "zoneref", Refused("did you mean zoneRef?\n1 error")),
        ("  namespace:", "  lables: {a: b}\n  namespace:", Refused("did you mean labels?")),
        ("spec:", "extra: 1\nspec:", Refused("extra: is not a known field")),
        ("  type: A\n", "", Refused("spec.type: is required")),
        ("type: A", "type: a", Refused("must be one of")),
        ("300", "'300'", Refused("without quotes")),
        ("300", "9223372036854775808", Refused("spec")),
        ("[192.0.2.1]", "192.0.2.1", Refused("must be a list")),
        ("[192.0.2.1]", "[192.0.2.1, null]", Refused("addresses[1]")),
        ("ttl: 300", "ttl: 300\n  deletionPolicy:\n  cname: ~", Admitted),
        ("ttl: 300", "ttl: 300\n  unknown:", Admitted),
        ("ttl: 300", "ttl: 300\n  adoption: {enabled: true, other: null}", Admitted),
        ("name: shop", "name:", Refused("spec.name: is required")),
        ("spec:", "status: {observedGeneration: 1}\nspec:", Admitted),
        ("name: new", "name: New_Record", Refused("metadata.name")),
        ("name: new", "name: a..b", Refused("metadata.name")),
        ("name: new", "generateName: new-", Refused("metadata.name: is required")),
        ("name: new", "name: new\n  labels: {a.b/c: d e}", Refused("5:12: error")),
        ("name: new", "name: new\n  labels: {a: null}", Admitted),
        ("name: new", "name: new\n  annotations: {a/b/c: d}", Refused("metadata.annotations[a/b/c]")),
        ("name: new", "name: new\n  annotations: {a: true}", Refused("put it in quotes")),
        ("io/v1alpha1", "io/v1", Refused("use dns.appthrust.io/v1alpha1")),
        ("dns.appthrust.io/", "dns.apptrust.io/", Refused("use dns.appthrust.io/v1alpha1")),
        ("apiVersion", "apiversion", Refused("apiVersion: is required")),
        ("RecordSet", "Recordset", Refused("did you mean RecordSet?")),
        // kubectl's.
        ("name: shop", "name: no", Refused("put it in quotes")),
        ("name: shop", "name: On", Refused("put it in quotes")),
        ("name: shop", "name: 'no'", Admitted),
        ("name: shop", "name: !!str no", Admitted),
        ("name: shop", "name: 010", Refused("Invalid value: 8")),
        ("name: shop", "name: 1e3", Refused("Invalid value: 1000")),
        ("name: shop", "name: 0x1f", Refused("Invalid value: 31")),
        ("name: shop", "name: 1_0", Refused("Invalid value: 10")),
        ("name: shop", "name: 2026-01-01", Admitted),
        ("name: shop", "name: 1.2.3", Admitted),
        ("name: shop", "name: *", Refused("in quotes")),
        ("name: shop", "name: *.shop", Refused("in quotes")),
        ("name: shop", "name: '*'", Admitted),
        ("name: shop", "name: @", Refused("@ in quotes")),
        ("dns.appthrust.io/v1alpha1", "appthrust.io/v1alpha1", Refused("use dns.appthrust.io")),
        ("dns.appthrust.io/v1alpha1", "zonewarden.io/v1alpha1", Refused("use dns.appthrust.io")),
        ("name: new", "name: new\n  ownerReferences: [{apiVersion: v1, kind: Pod, name: a, uid: ''}]", Refused("uid")),
        ("300", "1e3", Admitted),
        ("300", "0454", Admitted),
        ("300", "300.5", Refused("must be an integer")),
        ("300", "5:00", Refused("must be an integer")),
        ("ttl: 300", "ttl: 300\n  adoption: {enabled: yes}", Admitted),
        (BODY, "type: AAAA\n  aaaa: {addresses: [2001:db8::1]}", Admitted),
        ("ttl: 300", "ttl: -1\n  ttl: 300", Noted("kubectl drops this ttl")),
        ("ttl: 300", "ttl: 300\n  ttl: -1", Refused("spec.ttl")),
        ("ttl: 300", "<<: {ttl: -1}\n  ttl: 300", Admitted),
        ("ttl: 300", "ttl: 300\n  <<: {ttl: -1}", Refused("spec.ttl")),
        ("ttl: 300", "<<: [{ttl: 300}, {ttl: -1}]", Admitted),
        ("  ttl", "\tttl", Refused("invalid YAML")),
        ("\n", "\r\n", Admitted),
        ("apiVersion", "\u{feff}--- # one\napiVersion", Admitted),
        ("apiVersion", "--- !!map\napiVersion", Refused("after ---")),
        ("1]}\n", "1]}\n...\nkind: Lost\n", Noted("kubectl ignores")),
        ("300", "{{ .Values.ttl }}", Refused("render it first")),
    ]),
    (ZONE, &[
        ("", "", Admitted),
        ("new, namespace: verdicts", "new, namespace: verdicts-shop", Refused("not granted by this ZoneClass")),
        ("pattern: www", "pattern: '('", Refused("10:25: error")),
        ("types", "type", Refused("records[0].type: is not a known field; did you mean types?")),
        ("team: shop", "team: yes", Refused("put it in quotes")),
        ("name: new", "name: main", Refused("is immutable")),
    ]),
    (CLASS, &[
        ("", "", Admitted),
        ("Retain", "Keep", Refused("spec.parameters.zoneDeletionPolicy")),
        ("io/controller", "io/other", Warned("another controller must serve")),
    ]),
    (IDENTITY, &[
        ("", "", Admitted),
        ("'123456789012'", "123456789012", Refused("put it in quotes")),
        ("us-east-1", "Virginia", Refused("must match the pattern")),
        ("runtime: {}", "runtime: {key: k}", Refused("is not a known field")),
        ("route53.dns", "dns", Refused("use route53.dns.appthrust.io/v1alpha1")),
    ]),
    (WEBHOOK, &[("", "", Admitted), ("http:", "ftp:", Noted("cannot use it"))]),
    (ALIASED, &[("name: main", "name: aws", Admitted), ("name: main}", "name: aws}\n  ttl: 60", Refused("ttl"))]),
    (include_str!("../fixtures/provider.yaml"), &[
        ("acme.example.com", "verdicts.example.com", Admitted),
        ("served: true", "serve: true", Refused("did you mean served?")),
        ("storage: true", "storage: false", Refused("storage")),
    ]),
    (NAMESPACE, &[
        ("", "", Admitted),
        ("Namespace", "namespace", Refused("did you mean Namespace?")),
        ("verdicts-new", "a.b", Refused("metadata.name")),
        ("new}", "new, labels: {team: on}}", Refused("put it in quotes")),
    ]),
];

#[tokio::test]
async fn check_and_the_cluster_give_the_same_verdicts() -> Result<()> {
    let world = World::named("verdicts").without_zone().await?;
    let (site, dir) = (&world.site, Scratch::new("verdicts")?);
    let records = json!([{"name": {"pattern": "[^l].*"}, "types": ["A", "AAAA"]}]);
    let selector = json!({"selector": {"matchLabels": {"team": "shop"}}});
    let grants = json!({"allowedRecordSets": [{"namespaces": selector, "records": records}]});
    let (zone, taken) = (site.zone().with_spec(grants), site.a("taken", "192.0.2.2"));
    // With no class, nothing is ever sent to its provider.
    let aws = site
        .zone()
        .with(json!({"metadata": {"name": "aws"}, "spec": {
            "provider": {"name": "route53.dns.appthrust.io"},
            "zoneClassRef": {"name": "absent"},
        }}));
    let shop = namespace(&world.tenant("shop").await?);
    let shop = shop.with(json!({"metadata": {"labels": {"team": "shop"}}}));
    world.kube.create(&aws).await?;
    world.publish(&zone).await?;
    world.publish(&taken).await?;
    let mut base = vec![taken, zone, aws, shop, namespace("default")];
    base.extend(site.platform(&world.bind));
    let base = dir.write("base.json", check::stream(&base))?;

    let (world, base) = (&world, &base);
    let cases = TABLES
        .iter()
        .flat_map(|(sound, edits)| edits.iter().map(move |it| (sound, it)));
    let differences = stream::iter(cases).map(|(sound, &(from, to, verdict))| async move {
        assert!(sound.contains(from), "{from}");
        let text = sound.replace(from, to);
        let apply = ["apply", "--dry-run=server", "-f", "-"];
        let real = world.kubectl.run(&apply, &text).await?;
        let (code, ours) = run(&["check", base, "-"], &text).await?;
        let is_silent = real.success && real.stderr.is_empty();
        let says = |part| ours.stdout.contains(part);
        let agree = match verdict {
            Admitted => is_silent && code == 0 && !says("<stdin>"),
            Noted(part) => is_silent && code == 0 && says(part),
            Warned(part) => real.success && real.stderr.contains(part) && code == 0 && says(part),
            Refused(part) => !real.success && code == 1 && says(part),
        };
        anyhow::Ok((!agree).then(|| format!("{to:?} is not {verdict:?}\n{real:?}\n{ours:?}\n\n")))
    });
    let differences: Vec<_> = differences.buffered(4).try_collect().await?;
    let differences: String = differences.into_iter().flatten().collect();
    assert!(differences.is_empty(), "{differences}");
    Ok(())
}
