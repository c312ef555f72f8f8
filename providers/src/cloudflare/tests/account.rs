//! Tokens, zones and the budget.

use zonewarden_crds::Reason;
use zonewarden_rig::cloudflare::{Effect, Fault};

use super::*;

#[tokio::test]
async fn a_token_that_cannot_work_says_why() {
    let fake = new_account();
    let (expired, owned) = (fake.token(TokenKind::User), fake.token(TokenKind::Account));
    fake.set_token_status(&expired, "expired");
    let blind = fake.token(TokenKind::AccountForZones(Vec::new()));
    let other = new_account().id;
    for (token, account, reason) in [
        (" \n", None, Reason::CredentialUnavailable),
        ("Bearer abc", None, Reason::CredentialUnavailable),
        ("unknown", None, Reason::AccessTokenInvalid),
        (&expired, None, Reason::AccessTokenInvalid),
        (&blind, None, Reason::AccessTokenInvalid),
        (&owned, Some(&*other), Reason::AccessTokenInvalid),
        (&owned, Some("../zones"), Reason::InvalidSpec),
    ] {
        let error = connect(&provider(), token, account).await.err();
        assert_eq!(error.map(|error| error.reason), Some(reason), "{token}");
    }
    assert!(connect(&provider(), &blind, Some(&fake.id)).await.is_ok());

    fake.inject(Fault::on("verify", Effect::Outage));
    let error = connect(&provider(), &owned, None).await.err().unwrap();
    assert_eq!(error.reason, Reason::ProviderUnavailable);
}

#[tokio::test]
async fn a_token_of_two_accounts_creates_zones_only_where_it_is_told_to() {
    let (first, second) = (new_account(), new_account());
    let token = first.token(TokenKind::User);
    second.welcome(&token);
    let theirs = first.add_zone(DOMAIN).unwrap();

    let account = connect(&provider(), &token, None).await.unwrap();
    assert_eq!(account.shown(), None);
    let refusal = account.zones().unwrap().create(&domain(), "").await;
    assert!(matches!(refusal, Err(Error::Refused(why)) if why.contains("accountID")));

    let account = connect(&provider(), &token, Some(&second.id)).await;
    let account = account.unwrap();
    let zones = account.zones().unwrap();
    assert_eq!(account.find_zones(&domain()).await, Ok(Vec::new()));
    assert_eq!(zones.get(&theirs).await, Ok(None));
    let zone = zones.create(&domain(), "").await.unwrap();
    assert_eq!(second.zones()[0]["id"], zone.id);
    let again = zones.create(&domain(), "").await;
    assert!(matches!(again, Err(Error::Stale(_))), "{again:?}");
}

#[tokio::test]
async fn a_zone_is_absent_only_if_cloudflare_says_so() {
    let fake = new_account();
    let id = fake.add_zone(DOMAIN).unwrap();
    let hidden = fake.add_zone("hidden.test").unwrap();
    let token = fake.token(TokenKind::UserForZones(vec![id.clone()]));
    let account = connect(&provider(), &token, None).await.unwrap();
    let zones = account.zones().unwrap();

    assert_eq!(zones.get(&"0".repeat(32)).await, Ok(None));
    assert!(matches!(zones.get(&hidden).await, Err(Error::Denied(_))));
    let no_route = r#"{"success":false,"errors":[{"code":7000,"message":"No route"}]}"#;
    let bad_body = r#"{"errors":[{"code":1001,"message":"Request body is invalid."}]}"#;
    for body in ["<html>Not found</html>", no_route, bad_body] {
        fake.inject(Fault::on("", Effect::Answer(404, body.into())));
        assert!(zones.get(&id).await.is_err(), "{body}");
    }
    fake.remove_zone(&id);
    assert_eq!(zones.get(&id).await, Ok(None));
}

#[tokio::test]
async fn name_servers_at_the_apex_keep_a_zone_from_being_deleted() {
    let fake = new_account();
    fake.add_zone(DOMAIN).unwrap();
    let record = json!({"name": "@", "type": "NS", "content": "ns.example.com"});
    let id = fake.add_record(DOMAIN, record).unwrap();
    let token = fake.token(TokenKind::User);
    let account = connect(&provider(), &token, None).await.unwrap();
    let zone = &account.find_zones(&domain()).await.unwrap()[0];
    let zones = account.zones().unwrap();

    assert!(matches!(zones.delete(zone).await, Err(Error::Stale(_))));
    assert_eq!(fake.zones().len(), 1);
    fake.remove_record(DOMAIN, &id).unwrap();
    for _ in 0..2 {
        assert_eq!(zones.delete(zone).await, Ok(()));
        assert_eq!(fake.zones().len(), 0);
    }
}

#[tokio::test]
async fn a_users_token_has_one_budget_in_all_its_accounts() {
    let (first, second, provider) = (new_account(), new_account(), provider());
    let token = first.token(TokenKind::User);
    second.welcome(&token);
    let here = connect(&provider, &token, Some(&first.id)).await.unwrap();
    let there = connect(&provider, &token, Some(&second.id)).await.unwrap();

    first.inject(Fault::on("", Effect::Throttle(300)));
    let calls = first.calls().len();
    for account in [here, there] {
        assert!(account.find_zones(&domain()).await.is_err());
    }
    assert_eq!(first.calls().len(), calls + 1);
}

#[tokio::test]
async fn a_block_holds_for_all_tokens_of_its_account_and_no_other() {
    let (fake, other, provider) = (new_account(), new_account(), provider());
    let open = async |fake: &fake::Account, kind, claimed| {
        let token = fake.token(kind);
        connect(&provider, &token, claimed).await.unwrap()
    };
    let user = open(&fake, TokenKind::User, None).await;
    let owned = open(&fake, TokenKind::Account, None).await;
    let mistaken = open(&other, TokenKind::User, Some(&*fake.id)).await;

    other.inject(Fault::on("", Effect::Throttle(300)));
    assert!(mistaken.find_zones(&domain()).await.is_err());
    assert_eq!(user.find_zones(&domain()).await, Ok(Vec::new()));

    fake.inject(Fault::on("", Effect::Throttle(300)));
    let calls = fake.calls().len();
    for account in [user, owned] {
        let result = account.find_zones(&domain()).await;
        assert!(matches!(result, Err(Error::Unreachable(_))), "{result:?}");
    }
    assert_eq!(fake.calls().len(), calls + 1);
}

#[tokio::test(start_paused = true)]
async fn no_five_minutes_hold_more_than_the_share_of_the_limit() {
    for (request_share, limit) in [(1.0, 1200), (0.8, 960), (0.01, 12)] {
        let url = fake::Cloudflare::shared().url();
        let budget = Cloudflare::at(
            url,
            Settings {
                request_share,
                ..Settings::default()
            },
        )
        .budget("account");
        let start = tokio::time::Instant::now();
        let mut requests = 0;
        while budget.spend().await.is_ok() && start.elapsed().as_secs() < 300 {
            requests += 1;
        }
        assert!((limit * 9 / 10..=limit).contains(&requests), "{requests}");
    }
}
