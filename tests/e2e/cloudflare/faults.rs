//! Outages and throttling: nothing is lost, nothing goes dark, and no edit is needed to recover.

use zonewarden_rig::cloudflare::{Effect, Fault};

use super::*;

#[tokio::test]
async fn a_cname_is_edited_in_place_whichever_call_fails() -> Result<()> {
    let s = Stage::start("cf-in-place").await?;
    let target = |name: &str| json!({"cname": {"target": name}});
    let record = s
        .site
        .record("app", "app", "CNAME", target("a.example.com"));
    s.publish(&record).await?;
    let (original, writes) = (s.stored("app", "CNAME")?, s.account.writes().len());

    let outage = |pattern| Fault::on(pattern, Effect::Outage);
    for (step, faults) in (1..).zip([
        vec![outage("name.exact")],
        vec![outage("/batch")],
        vec![Fault::on("/batch", Effect::LoseReply)],
        // The calls that follow a failure: the zone is looked up, then listed.
        vec![outage("/batch"), outage("GET").after(1)],
        vec![outage("/batch"), outage("dns_records?per_page")],
    ]) {
        faults.into_iter().for_each(|fault| s.account.inject(fault));
        let next = format!("step-{step}.example.com");
        s.edit(&record, target(&next)).await?;
        s.holds("app", "CNAME", &[&next])?;
    }

    let calls = s.account.calls();
    let failed = calls.iter().filter(|call| call.status != Some(200));
    assert_eq!(failed.count(), 7);
    assert_eq!(s.stored("app", "CNAME")?[0]["id"], original[0]["id"]);
    for call in &s.account.writes()[writes..] {
        assert_eq!(call.body["deletes"], json!([]), "{call:?}");
    }
    Ok(())
}

#[tokio::test]
async fn a_create_whose_answer_is_lost_is_ours_and_made_once() -> Result<()> {
    let s = Stage::start("cf-lost").await?;
    s.account.inject(Fault::on("/batch", Effect::LoseReply));
    let record = s.site.a("www", "192.0.2.1");
    let live = s.publish(&record).await?;
    assert_eq!(reported_ids(&live), [s.stored("www", "A")?[0].text("/id")]);
    assert_eq!(s.account.writes().len(), 2);

    s.account.inject(Fault::on("/batch", Effect::LoseReply));
    s.kube.remove(&record).await?;
    s.holds("www", "A", &[])
}

#[tokio::test]
async fn a_429_on_page_3_of_5_plans_nothing_and_is_waited_out() -> Result<()> {
    let s = Stage::start("cf-throttled").await?;
    let ours = s.site.a("x-ours", "192.0.2.1");
    s.publish(&ours).await?;
    for name in ["a", "b", "c", "d", "e", "f", "g", "h", "y-theirs"] {
        s.seed(name, "A", "203.0.113.1")?;
    }
    s.account.limit_pages(2);
    // Longer than a call waits by itself.
    let block = Effect::Throttle(12);
    s.account.inject(Fault::on("&page=3", block));
    let writes = s.account.writes().len();

    s.annotate_zone("reconcile-request", Some("1")).await?;
    s.kube.wait_for(&s.site.zone(), UNAVAILABLE).await?;
    let (rival, new) = (
        s.site.a("y-theirs", "192.0.2.2"),
        s.site.a("z", "192.0.2.3"),
    );
    s.kube.create_all(&[rival.clone(), new]).await?;

    s.will_hold("z", "A", &["192.0.2.3"]).await?;
    s.kube.programmed(&s.site.zone()).await?;
    s.kube.programmed(&ours).await?;
    s.kube.wait_for(&rival, CONFLICT).await?;
    // The fake answers 429 to any call that comes too soon.
    let calls = s.account.calls();
    let throttled = calls.iter().filter(|call| call.status == Some(429));
    assert_eq!(
        (throttled.count(), s.account.writes().len()),
        (1, writes + 1)
    );
    s.holds("x-ours", "A", &["192.0.2.1"])?;
    s.holds("y-theirs", "A", &["203.0.113.1"])
}
