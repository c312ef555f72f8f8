//! Records that exist already: taken over by their IDs, and otherwise left alone.

use super::*;
use crate::world::{address, assert_mentions};

#[tokio::test]
async fn records_are_adopted_only_by_exactly_their_ids_and_data() -> Result<()> {
    let s = Stage::without_zone("cf-adopt").await?;
    let zone = s.account.add_zone(&s.site.domain)?;
    let one = s.seed("www", "A", "192.0.2.1")?;
    let two = s.seed("www", "A", "192.0.2.2")?;
    let other = s.seed("other", "A", "192.0.2.1")?;
    s.publish(&s.adopting(&zone)).await?;
    let plain = s.site.a("www", "192.0.2.1");
    let plain = plain.with_spec(json!({"a": {"addresses": ["192.0.2.1", "192.0.2.2"]}}));
    let adopting = |ids: &[&str]| plain.with_spec(json!({"adoption": {"recordIDs": ids}}));
    let record = adopting(&[&one, &two]);

    let refusal = s.kubectl.refusal(&adopting(&[&one, &one])).await?;
    assert_mentions(&refusal, &["spec.adoption.recordIDs"]);
    for (attempt, condition) in [
        (plain.clone(), CONFLICT),
        (adopting(&[&one, UNKNOWN_ID]), NOT_FOUND),
        (adopting(&[&one]), MISMATCH),
        (adopting(&[&one, &two, &other]), MISMATCH),
        (record.with_spec(json!({"ttl": 600})), MISMATCH),
    ] {
        s.apply_for(&attempt, condition).await?;
    }
    let mut ids = [one.as_str(), &two];
    ids.sort();
    assert_eq!(reported_ids(&s.publish(&record).await?), ids);
    assert_eq!(s.account.writes().len(), 0);

    // The set loses a record that `adoption` still names.
    let edited = record.with_spec(address("192.0.2.2"));
    assert_eq!(reported_ids(&s.publish(&edited).await?), [&two]);

    let calls = s.account.calls().len();
    let strayed = adopting(&[&other]).with_spec(address("192.0.2.9"));
    s.apply_for(&strayed, OTHER_RESOURCE).await?;
    s.stays_at_calls(calls).await?;

    s.publish(&record.with_spec(address("192.0.2.3"))).await?;
    s.holds("www", "A", &["192.0.2.3"])?;
    s.kube.remove(&record).await?;
    s.holds("www", "A", &[])?;
    s.holds("other", "A", &["192.0.2.1"])
}

#[tokio::test]
async fn a_foreign_record_added_since_the_last_listing_is_not_joined() -> Result<()> {
    let s = Stage::start("cf-late").await?;
    for (name, theirs) in [("differs", "203.0.113.1"), ("equal", "192.0.2.1")] {
        s.seed(name, "A", theirs)?;
        let record = s.site.a(name, "192.0.2.1");
        s.apply_for(&record, CONFLICT).await?;
        s.kube.remove(&record).await?;
        s.holds(name, "A", &[theirs])?;
    }
    let writes = s.account.writes();
    assert!(writes.iter().all(|call| call.line == "POST /zones"));

    s.seed("alias", "CNAME", "a.example.com")?;
    let message = s
        .apply_for(&s.site.a("alias", "192.0.2.1"), CONFLICT)
        .await?;
    assert_mentions(&message, &["CNAME"]);
    s.holds("alias", "A", &[])
}
