//! Requests and credentials against the fake, with no controller in between.

use std::net::{Ipv4Addr, TcpListener};
use std::time::Duration;

use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::SharedCredentialsProvider;
use zonewarden_rig::route53::{FakeRoute53, Fault, Route53Account};
use zonewarden_rig::{AWS_SECRET_KEY, Site, eventually};

use super::api::Cost;
use super::failure::Failure;
use super::*;
use crate::Error;

const GET: &str = "GetHostedZone";
const ASSUME: &str = "AssumeRole";

/// Has no default chain, which would ask the machine's metadata service.
fn config(endpoint: &str) -> SdkConfig {
    let keys = Credentials::new(FakeRoute53::ACCESS_KEY, AWS_SECRET_KEY, None, None, "test");
    SdkConfig::builder()
        .behavior_version(BehaviorVersion::latest())
        .region(Region::new("us-east-1"))
        .endpoint_url(endpoint)
        .credentials_provider(SharedCredentialsProvider::new(keys))
        .retry_config(RetryConfig::disabled())
        .identity_cache(aws_config::identity::IdentityCache::no_cache())
        .build()
}

async fn connect(fake: &FakeRoute53, aws: &Route53Account) -> Api {
    let spec = parse(&aws.identity(&Site::on_route53("dns"))["spec"]).unwrap();
    let keys = Keys::with_config(spec, config(&fake.url())).await.unwrap();
    aws.forget_calls();
    Api::new(keys, Allowance::new(1.0).into())
}

async fn get(api: &Api, zone: &str) -> Result<(), Error> {
    let answer = api.send(Cost::Plain, |client| {
        client.get_hosted_zone().id(zone).send()
    });
    answer
        .await
        .map(drop)
        .map_err(|failure| failure.of_call(GET))
}

async fn first_call(aws: &Route53Account, action: &str) {
    let arrival = eventually(action, async || {
        Ok((aws.count(action) > 0)
            .then_some(())
            .ok_or(std::fmt::Error)?)
    });
    arrival.await.unwrap();
}

#[tokio::test]
async fn a_busy_zone_waits_alone_and_a_throttle_stops_the_account_as_long_as_it_asks() {
    let fake = FakeRoute53::start().unwrap();
    let aws = fake.new_account();
    let [busy, other] = ["busy.test", "other.test"].map(|domain| aws.create_zone(domain));
    let api = connect(&fake, &aws).await;

    aws.inject(GET, Fault::BusyFor(3600), 1);
    let meanwhile = async {
        first_call(&aws, GET).await;
        for _ in 0..3 {
            get(&api, &other).await.unwrap();
        }
    };
    tokio::select! {
        result = get(&api, &busy) => panic!("the busy zone did not wait: {result:?}"),
        () = meanwhile => aws.forget_calls(),
    }

    aws.inject(GET, Fault::ThrottleFor(3600), 1);
    for zone in [&busy, &other] {
        assert!(matches!(get(&api, zone).await, Err(Error::Unreachable(_))));
    }
    assert_eq!(aws.count(GET), 1);
}

#[tokio::test]
async fn keys_that_are_still_valid_are_used_while_sts_is_down() {
    let fake = FakeRoute53::start().unwrap();
    let aws = fake.new_account();
    let zone = aws.create_zone("example.test");
    aws.set_session_life(Duration::from_secs(110));
    let api = connect(&fake, &aws).await;

    aws.inject(ASSUME, Fault::Hang, 1);
    let meanwhile = async {
        first_call(&aws, ASSUME).await;
        get(&api, &zone).await
    };
    tokio::select! {
        result = api.keys.keep_fresh() => panic!("the renewal ended: {result:?}"),
        result = meanwhile => assert_eq!((result, aws.count(ASSUME)), (Ok(()), 1)),
    }

    aws.inject(ASSUME, Fault::Outage, usize::MAX);
    for _ in 0..3 {
        get(&api, &zone).await.unwrap();
    }
    assert_eq!(aws.count(ASSUME), 2);

    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(15)).await;
    tokio::time::resume();
    get(&api, &zone).await.unwrap();
    assert_eq!(aws.count(ASSUME), 3);
}

#[tokio::test]
async fn a_request_that_got_no_connection_was_not_sent() {
    // It never answers, so the TLS handshake runs into the deadline.
    let silent = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let deadline = TimeoutConfig::builder().connect_timeout(Duration::from_millis(100));
    let config = config(&format!("https://{}", silent.local_addr().unwrap()));
    let config = config
        .into_builder()
        .timeout_config(deadline.build())
        .build();
    let request = aws_sdk_route53::Client::new(&config)
        .get_hosted_zone()
        .id("Z1");
    let error = Failure::from(request.send().await.unwrap_err()).of_call(GET);
    assert!(matches!(error, Error::Unreachable(_)), "{error:?}");
}
