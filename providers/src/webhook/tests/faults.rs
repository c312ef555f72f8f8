//! Providers that fail, and servers that are no providers.

use zonewarden_crds::Reason;
use zonewarden_rig::webhook_provider::{Call, Fault};

use super::*;

const PRIVATE: &str = "private-text";

impl Bench {
    fn fail(&self, call: Call, fault: Fault) {
        self.fake.state().faults = [(call, fault)].into();
    }
}

#[tokio::test]
async fn an_unusable_list_is_an_error_that_quotes_none_of_it() {
    let mut b = Bench::new().await;
    // Valid JSON, so that only its size can be at fault.
    let huge = format!("[]{}", " ".repeat(32 << 20));
    let one = r#"{"dnsName": "www.example.test", "recordType": "A"}"#;
    for (fault, why) in [
        (Fault::Answer(200, format!("[{one},")), "not valid JSON"),
        (Fault::Answer(200, String::new()), "not valid JSON"),
        (Fault::Answer(200, format!("[{PRIVATE:?}]")), "shape"),
        (Fault::Answer(200, r#"[{"name": "www"}]"#.into()), "shape"),
        (Fault::Answer(206, format!("[{one}]")), "HTTP 206"),
        (Fault::Answer(500, PRIVATE.into()), "HTTP 500"),
        (Fault::Answer(200, huge.clone()), "32 MiB"),
        (Fault::Gzip(huge), "32 MiB"),
        (Fault::Redirect, "redirects are not followed"),
    ] {
        b.fail(Call::List, fault);
        let Err(Error::Unavailable(message)) = b.records.list().await else {
            panic!("no failure for {why}");
        };
        assert!(
            message.contains(why) && !message.contains(PRIVATE),
            "{message}"
        );
    }
    b.fail(Call::List, Fault::Gzip(format!("[{one}]")));
    assert!(b.observed(&a("www")).await.is_some());
}

#[tokio::test]
async fn a_hang_ends_at_the_deadline_and_leaves_a_write_in_doubt() {
    let deadline = Duration::from_secs(2);
    let mut b = Bench::of(Webhook { deadline }).await;
    for call in [Call::List, Call::Change] {
        b.fake.state().faults.clear();
        let change = b.change(&a("www"), Some(address())).await;
        b.fail(call, Fault::Hang);
        let result = b.records.apply(&[change]).await;
        assert!(matches!(&result, Err(Error::Unavailable(it)) if it.contains("did not answer")));
    }
    b.fake.state().faults.clear();
    b.put(&a("www"), Some(address())).await.unwrap();
}

#[tokio::test]
async fn nothing_is_sent_for_as_long_as_a_throttle_asks() {
    let mut b = Bench::new().await;
    b.fail(Call::List, Fault::Throttle(600));
    for _ in 0..3 {
        assert!(matches!(b.records.list().await, Err(Error::Unreachable(_))));
    }
    assert_eq!(b.fake.state().count(Call::List), 1);
}

#[tokio::test]
async fn a_failed_write_is_refused_only_if_it_changed_nothing() {
    let mut b = Bench::new().await;
    b.fake.state().refuses = |it| it["dnsName"] == "bad.example.test";
    let good = b.change(&a("good"), Some(address())).await;
    let bad = b.change(&a("bad"), Some(address())).await;

    let whole = b.records.apply(&[bad.clone(), good.clone()]).await;
    assert!(matches!(whole, Err(Error::Refused(_))), "{whole:?}");
    let partial = b.records.apply(&[good, bad]).await;
    assert!(matches!(partial, Err(Error::Unavailable(_))), "{partial:?}");

    for (status, reason) in [
        (200, Reason::ProviderUnavailable),
        (403, Reason::ProviderAccessDenied),
        (422, Reason::ProviderInvalidRequest),
        (504, Reason::ProviderUnavailable),
    ] {
        b.fail(Call::Change, Fault::Answer(status, PRIVATE.into()));
        let error = b.put(&a("www"), Some(address())).await.unwrap_err();
        assert_eq!(error.reason(), reason, "{error}");
        assert!(!error.to_string().contains(PRIVATE));
    }
}

#[tokio::test]
async fn a_provider_that_can_adjust_nothing_is_down() {
    let mut b = Bench::new().await;
    b.fail(Call::Adjust, Fault::Answer(500, String::new()));
    let result = b.records.prepare(&[(&a("www"), &address())]).await;
    assert!(matches!(result, Err(Error::Unavailable(_))), "{result:?}");
}

#[tokio::test]
async fn another_kind_of_server_is_no_provider() {
    let b = Bench::new().await;
    b.fail(Call::Negotiate, Fault::OtherService("{}".into()));
    let message = b.account.check().await.unwrap_err().message;
    assert!(message.contains("not a webhook provider"), "{message}");
}

#[tokio::test]
async fn a_guest_cannot_reach_a_sidecar_under_any_spelling() {
    let fake = WebhookProvider::start(&[DOMAIN]).await.unwrap();
    for host in ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"] {
        let identity = json!({"url": fake.url().replace("127.0.0.1", host)});
        let result = Webhook::new(crate::Settings::default())
            .connect_guest(&identity, &[])
            .await;
        let error = result.err().expect(host);
        assert_eq!(
            error.reason,
            Reason::ProviderAccessDenied,
            "{host}: {error}"
        );
    }
    assert!(fake.state().calls.is_empty());
}
