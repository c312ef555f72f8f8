//! Outages, throttling, odd answers, and a zone that changes while it is read.

use std::time::Duration;

use zonewarden_rig::cloudflare::{Effect, Fault};
use zonewarden_rig::eventually;

use super::*;

#[tokio::test]
async fn a_record_that_slips_between_two_pages_is_not_missed() {
    let mut zone = Fixture::on(Plan::Pro).await;
    let ids = ["a", "b", "c", "d"].map(|name| zone.seed(name, "A", "192.0.2.1"));
    zone.fake.limit_pages(2);
    // The count stays at four, and `c` moves to the page that was read already.
    let fake = zone.fake.clone();
    let swap = move || {
        fake.remove_record(DOMAIN, &ids[0]).unwrap();
        let record = json!({"name": "e", "type": "A", "content": "192.0.2.1"});
        fake.add_record(DOMAIN, record).unwrap();
    };
    zone.fake
        .inject(Fault::on("&page=2", Effect::Before(Arc::new(swap))));

    let (snapshot, domain) = (zone.records.list().await.unwrap(), domain());
    let names = snapshot.subtree(&domain);
    let labels: String = names.filter_map(|(name, _)| name.labels().next()).collect();
    assert_eq!(labels, "bcde");
}

#[tokio::test]
async fn a_list_that_is_not_whole_is_an_error() {
    let mut zone = Fixture::on(Plan::Pro).await;
    for rest in [
        r#""result":[]"#,
        r#""result":null,"result_info":{"total_count":0,"total_pages":0}"#,
        r#""result":[],"result_info":{"total_count":1,"total_pages":1}"#,
        r#""result":[],"result_info":{"total_count":0,"total_pages":9999999}"#,
    ] {
        let answer = Effect::Answer(200, format!(r#"{{"success":true,{rest}}}"#));
        zone.fake.inject(Fault::on("", answer).lasting());
        let result = zone.records.list().await;
        assert!(matches!(result, Err(Error::Unavailable(_))), "{rest}");
        zone.fake.heal();
    }
}

#[tokio::test]
async fn a_write_of_unknown_fate_is_not_sent_again() {
    let mut zone = Fixture::on(Plan::Pro).await;
    let answer = |status, body: &str| Effect::Answer(status, body.into());
    for (sent, effect) in (1..).zip([
        Effect::Outage,
        answer(307, ""),
        answer(403, "<html>Blocked</html>"),
        answer(500, r#"{"errors":[{"code":1,"message":"Oops"}]}"#),
        answer(200, r#"{"success":true,"result":{}}"#),
        answer(200, &" ".repeat(33 << 20)),
        Effect::LoseReply,
    ]) {
        zone.fake.inject(Fault::on("/batch", effect));
        let result = zone.records.apply(&[creation("www")]).await;
        assert!(matches!(result, Err(Error::Unavailable(_))), "{result:?}");
        assert_eq!(zone.fake.writes().len(), sent);
    }
    assert_eq!(zone.fake.records(DOMAIN).unwrap().len(), 1);
}

#[tokio::test]
async fn a_failed_reading_says_that_no_write_was_sent() {
    let mut zone = Fixture::on(Plan::Pro).await;
    zone.fake.inject(Fault::on("GET", Effect::Outage));
    let result = zone.records.apply(&[creation("www")]).await;
    assert!(matches!(result, Err(Error::Unreachable(_))), "{result:?}");
    assert_eq!(zone.fake.writes().len(), 0);
}

#[tokio::test]
async fn a_short_block_is_sat_out() {
    let mut zone = Fixture::on(Plan::Pro).await;
    zone.fake.inject(Fault::on("/batch", Effect::Throttle(1)));
    zone.records.apply(&[creation("www")]).await.unwrap();
    let statuses: Vec<_> = zone.fake.writes().iter().map(|call| call.status).collect();
    assert_eq!(statuses, [Some(429), Some(200)]);
}

#[tokio::test]
async fn a_call_that_is_never_answered_ends() {
    let mut zone = Fixture::on(Plan::Pro).await;
    zone.fake.inject(Fault::on("", Effect::Hang));
    let calls = zone.fake.calls().len();
    let skip_ahead = async {
        let arrival = eventually("the call", async || {
            let arrived = zone.fake.calls().len() > calls;
            Ok(arrived.then_some(()).ok_or(std::fmt::Error)?)
        });
        arrival.await.unwrap();
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(30)).await;
    };
    let (result, ()) = tokio::join!(zone.records.list(), skip_ahead);
    assert!(matches!(result, Err(Error::Unavailable(why)) if why.contains("did not answer")));
}

#[tokio::test]
async fn a_refusal_has_cloudflares_reason_and_never_the_token() {
    let mut zone = Fixture::on(Plan::Pro).await;
    let cause = json!({"code": 9005, "message": format!("Not with {}", zone.token)});
    let error = json!({"code": 1004, "message": "Invalid", "error_chain": [cause]});
    let answer = Effect::Answer(400, json!({"errors": [error]}).to_string());
    zone.fake.inject(Fault::on("/batch", answer));
    let expected = "Cloudflare refuses: Invalid (code 1004): Not with [token] (code 9005)";
    let result = zone.records.apply(&[creation("www")]).await;
    assert_eq!(result.err(), Some(Error::Refused(expected.into())));

    zone.fake.make_read_only(&zone.token);
    let result = zone.records.apply(&[creation("www")]).await;
    assert!(matches!(result, Err(Error::Denied(_))), "{result:?}");
}
