//! Tokens of every kind, and ones that do not work.

use zonewarden_rig::object;

use super::*;
use crate::world::{address, assert_mentions, renamed};

const NOT_READY: &str = "Programmed=False/ProviderIdentityNotReady";

/// Points the identity at a new Secret, which is noticed sooner than a change to the old one.
async fn switch_token(s: &Stage, name: &str, token: &str, condition: &str) -> Result<Value> {
    let (secret, identity) = (
        s.site.cloudflare_secret(token),
        s.site.cloudflare_identity(),
    );
    s.kube.create(&renamed(name, &secret)).await?;
    let spec = json!({"accessToken": {"secretRef": {"name": name}}});
    s.kube.patch_spec(&identity, spec).await?;
    s.kube.wait_for(&identity, condition).await
}

#[tokio::test]
async fn records_stay_ours_under_every_kind_of_token() -> Result<()> {
    let s = Stage::start("cf-kinds").await?;
    let record = s.site.a("www", "192.0.2.1");
    s.publish(&record).await?;
    for (host, kind) in (2..).zip([
        TokenKind::Account,
        TokenKind::UserForZones(s.zone_ids()),
        TokenKind::AccountForZones(s.zone_ids()),
        TokenKind::User,
    ]) {
        let token = s.account.token(kind);
        let identity = switch_token(&s, &format!("token-{host}"), &token, "Ready=True").await?;
        assert_eq!(identity.text("/status/account/id"), s.account.id);
        let wanted = format!("192.0.2.{host}");
        s.edit(&record, address(&wanted)).await?;
        s.holds("www", "A", &[&wanted])?;
    }
    Ok(())
}

#[tokio::test]
async fn a_bad_token_says_why_changes_nothing_and_is_never_shown() -> Result<()> {
    let s = Stage::start("cf-bad-token").await?;
    let (zone, record) = (s.site.zone(), s.site.a("www", "192.0.2.1"));
    s.publish(&record).await?;
    let [expired, read_only] = [(); 2].map(|()| s.account.token(TokenKind::User));
    s.account.set_token_status(&expired, "expired");
    s.account.make_read_only(&read_only);
    let elsewhere = s.account.token(TokenKind::UserForZones(Vec::new()));
    let invalid = "Ready=False/AccessTokenInvalid";
    let denied = "Programmed=False/ProviderAccessDenied";
    let attempts = [
        ("no-such-token-here", invalid, NOT_READY),
        (&expired, invalid, NOT_READY),
        ("two words", "Ready=False/CredentialUnavailable", NOT_READY),
        (&elsewhere, "Ready=True", denied),
        (&read_only, "Ready=True", denied),
    ];

    let mut shown = String::new();
    for (host, (token, of_identity, of_zone)) in (2..).zip(attempts) {
        switch_token(&s, &format!("token-{host}"), token, of_identity).await?;
        let edit = address(&format!("192.0.2.{host}"));
        s.kube.patch_spec(&record, edit).await?;
        s.kube.wait_for(&zone, of_zone).await?;
        s.kube.wait_for(&record, of_zone).await?;
        s.holds("www", "A", &["192.0.2.1"])?;
        shown += &everything_shown(&s).await?;
    }
    switch_token(&s, "good", &s.token, "Ready=True").await?;
    s.kube.programmed(&record).await?;
    s.holds("www", "A", &["192.0.2.6"])?;
    assert_eq!(s.zone_ids().len(), 1);

    shown += &everything_shown(&s).await?;
    assert_mentions(&shown, &["the token is expired", "code 9109"]);
    for token in attempts.iter().map(|row| row.0).chain([&*s.token]) {
        assert!(!shown.contains(token), "{token} shows in: {shown}");
    }
    Ok(())
}

/// All that someone who cannot read Secrets might see.
async fn everything_shown(s: &Stage) -> Result<String> {
    let mut shown = s.zonewarden().await.process().log();
    for kind in [
        s.site.cloudflare_identity(),
        s.site.class(),
        s.site.zone(),
        s.site.zone_unit(),
        s.site.a("any", "192.0.2.1"),
        s.site.ledger(),
        object("v1", "Event", &s.site.namespace, ""),
    ] {
        shown += &json!(s.kube.list(&kind).await?).to_string();
    }
    Ok(shown)
}

#[tokio::test]
async fn a_broken_secret_leaves_its_records_when_another_identity_is_removed() -> Result<()> {
    let s = Stage::start("cf-broken").await?;
    let record = s.site.a("www", "192.0.2.1");
    s.publish(&record).await?;
    let other = Site {
        domain: s.site.domain.clone(),
        ..Site::on_cloudflare("cf-broken-other")
    };
    let [namespace, secret, identity, class] = other.cloudflare_platform(&s.token);
    let class = class.with_spec(json!({"parameters": {"zoneDeletionPolicy": "Delete"}}));
    let zone = other.zone();
    let zone = zone.with_spec(json!({"adoption": {"zoneID": s.zone_ids()[0]}}));
    for object in [&namespace, &secret, &identity, &class] {
        s.kube.create(object).await?;
    }
    s.apply_for(&zone, CONFLICT).await?;
    let writes = s.account.writes().len();

    s.kube.apply(&s.site.cloudflare_secret("wrong")).await?;
    s.kube.wait_for(&s.site.zone(), NOT_READY).await?;
    for object in [&zone, &class, &identity] {
        s.kube.remove(object).await?;
    }

    assert_eq!(s.account.writes().len(), writes);
    s.holds("www", "A", &["192.0.2.1"])
}
