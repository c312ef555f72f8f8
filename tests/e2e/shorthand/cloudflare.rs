//! `--provider=cloudflare`, on the Cloudflare fake.

use anyhow::{Result, ensure};
use zonewarden_rig::cloudflare::{Account, Cloudflare, Plan, TokenKind};
use zonewarden_rig::{Scratch, eventually};

use super::{keeps_secret, logs, serve, start, zones_are};

const FLAGS: [&str; 4] = [
    "--provider=cloudflare",
    "--regex-domain-filter=one\\.test$",
    "--regex-domain-exclusion=^no\\.",
    "--cloudflare-record-comment=from the cluster",
];

fn account() -> Result<Account> {
    let account = Cloudflare::shared().account(Plan::Pro);
    account.add_zone("one.test")?;
    account.add_zone("two.test")?;
    Ok(account)
}

async fn will_have_app(account: &Account) -> Result<()> {
    eventually("the record", async || {
        let records = account.record_set("one.test", "a.one.test", "A")?;
        let comments: Vec<_> = records.iter().map(|record| &record["comment"]).collect();
        ensure!(comments == ["from the cluster"], "{records:#?}");
        Ok(())
    })
    .await
}

#[tokio::test]
async fn a_token_is_read_from_its_file_until_it_works() -> Result<()> {
    let (account, dir) = (account()?, Scratch::new("token")?);
    let file = format!("file:{}", dir.write("token", "outdated\n")?);
    let w = start("flags-token", &FLAGS, &[("CF_API_TOKEN", &file)]).await?;
    serve(&w, "app", &["a.one.test", "no.one.test"], "192.0.2.1").await?;
    logs(&w, "does not accept the token").await?;
    zones_are(&w, &[]).await?;

    let token = account.token(TokenKind::User);
    dir.write("token", format!("{token}\n"))?;
    will_have_app(&account).await?;
    zones_are(&w, &["one.test"]).await?;
    assert!(account.values("one.test", "no.one.test", "A")?.is_empty());
    keeps_secret(&w, &token).await
}

#[tokio::test]
async fn a_global_key_signs_in_with_its_users_address() -> Result<()> {
    let account = account()?;
    let key = account.api_key("dns@example.com");
    let variables = [("CF_API_KEY", &*key), ("CF_API_EMAIL", "dns@example.com")];
    let w = start("flags-key", &FLAGS, &variables).await?;
    serve(&w, "app", &["a.one.test"], "192.0.2.1").await?;
    will_have_app(&account).await?;
    keeps_secret(&w, &key).await
}
