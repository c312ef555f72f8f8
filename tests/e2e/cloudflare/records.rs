//! Cloudflare's own options and limits, and sets that it gives back differently.

use super::*;
use crate::world::assert_mentions;

#[tokio::test]
async fn a_cname_stands_at_the_apex_beside_text_and_takes_options() -> Result<()> {
    let s = Stage::start("cf-options").await?;
    let cname = json!({"cname": {"target": "Origin.example.com."}});
    let cname = s.site.record("apex", "@", "CNAME", cname);
    let text = json!({"txt": {"values": [r#"say "hi""#]}});
    let options = json!({"proxied": true, "comment": "shop", "tags": ["team:shop"]});
    let proxied = cname.with_spec(json!({"options": options}));
    let refusal = s.kubectl.refusal(&proxied).await?;
    assert_mentions(&refusal, &["spec.options.ttl: Auto"]);

    s.publish(&s.site.record("text", "@", "TXT", text)).await?;
    let proxied = proxied.with_spec(json!({"ttl": null, "options": {"ttl": "Auto"}}));
    let live = s.publish(&proxied).await?;
    let stored = s.stored("@", "CNAME")?.remove(0);
    assert_eq!(reported_ids(&live), [stored.text("/id")]);
    assert_eq!(stored, stored.with(options).with(json!({"ttl": 1})));

    s.publish(&cname).await?;
    let mut plain = stored.with(json!({"ttl": 300, "proxied": false, "tags": []}));
    plain["comment"] = Value::Null;
    assert_eq!(s.stored("@", "CNAME")?, [plain]);
    s.holds("@", "CNAME", &["origin.example.com"])?;
    s.holds("@", "TXT", &[r#""say \"hi\"""#])
}

#[tokio::test]
async fn a_refused_record_fails_alone() -> Result<()> {
    let s = Stage::new(World::named("cf-refused"), Plan::Free).await?;
    let good = |n| s.site.a(&format!("host-{n}"), "192.0.2.1");
    let good: Vec<_> = (0..20).map(good).collect();
    let bad = s.site.a("host-10-tagged", "192.0.2.1");
    let tagged = bad.with_spec(json!({"options": {"tags": ["not:on-this-plan"]}}));
    s.kube.create_all(&good).await?;
    s.kube.apply(&tagged).await?;
    s.publish(&s.site.zone()).await?;

    let message = s.apply_for(&tagged, REFUSED).await?;
    assert_mentions(&message, &["quota of 0 tags", "9300"]);
    for record in &good {
        s.kube.programmed(record).await?;
    }
    assert_eq!(s.account.records(&s.site.domain)?.len(), 20);
    s.publish(&bad).await?;
    s.holds(bad.name(), "A", &["192.0.2.1"])
}

#[tokio::test]
async fn more_values_than_one_batch_takes_go_in_several_with_no_set_split() -> Result<()> {
    let s = Stage::without_zone("cf-batches").await?;
    let set = |name: &str, count| {
        let addresses: Vec<_> = (0..count).map(|n| format!("192.0.2.{n}")).collect();
        let body = json!({"a": {"addresses": addresses}});
        s.site.record(name, name, "A", body)
    };
    let sets = ["a", "b", "c", "d", "e"].map(|name| set(name, 90));
    s.kube.create_all(&sets).await?;
    s.publish(&s.site.zone()).await?;
    let message = s.apply_for(&set("huge", 201), REFUSED).await?;
    assert_mentions(&message, &["too large"]);
    for set in &sets {
        s.kube.programmed(set).await?;
    }

    for batch in &s.account.writes()[1..] {
        let posts = batch.body["posts"].as_array().map_or(0, Vec::len);
        assert!(matches!(posts, 90 | 180), "{posts} records in one batch");
    }
    assert_eq!(s.account.records(&s.site.domain)?.len(), 450);
    Ok(())
}

#[tokio::test]
async fn a_proxied_set_rests_while_one_that_never_converges_backs_off() -> Result<()> {
    let setup = World::named("cf-churn").checking_every_second();
    let s = Stage::new(setup, Plan::Pro).await?;
    s.publish(&s.site.zone()).await?;
    let addresses: Vec<_> = (1..=8).map(|n| format!("192.0.2.{n}")).collect();
    let options = json!({"ttl": "Auto", "proxied": true, "tags": ["b:2", "a:1", "c:"]});
    let spec = json!({"ttl": null, "a": {"addresses": addresses}, "options": options});
    s.publish(&s.site.record("app", "app", "A", spec)).await?;
    let settled = s.account.writes().len();

    s.account.force_ttl(Some(120));
    let altered = s.site.a("altered", "192.0.2.9");
    assert_mentions(&s.apply_for(&altered, CONFLICT).await?, &["does not stay"]);

    let calls = s.account.calls().len();
    eventually("another drift check", async || {
        ensure!(s.account.calls().len() > calls, "no call");
        Ok(())
    })
    .await?;
    s.stays_at_calls(calls + 1).await?;
    let writes = &s.account.writes()[settled..];
    assert!(writes.len() <= 4, "{writes:#?}");
    let is_for_app = |body: &Value| body.to_string().contains(&s.site.fqdn("app"));
    assert!(!writes.iter().any(|call| is_for_app(&call.body)));
    assert_eq!(s.stored("app", "A")?.len(), 8);
    Ok(())
}
