//! The adapter against the fake, with no controller in between.

mod account;
mod faults;
mod manifest;
mod records;

use std::sync::Arc;

use serde_json::{Value as Json, json};
use zonewarden_rig::cloudflare::{self as fake, Plan, TokenKind};
use zonewarden_rules::name::Name;
use zonewarden_rules::observed::{Change, Observed};
use zonewarden_rules::record::{Data, Key, Value};

use super::Cloudflare;
use crate::{Account, Error, IdentityError, Provider, Records, Settings};

const DOMAIN: &str = "example.test";

fn domain() -> Name {
    Name::from_dotted(DOMAIN)
}

fn new_account() -> fake::Account {
    fake::Cloudflare::shared().account(Plan::Pro)
}

fn provider() -> Cloudflare {
    let settings = Settings::default();
    Cloudflare::at(fake::Cloudflare::shared().url(), settings)
}

async fn connect(
    provider: &Cloudflare,
    token: &str,
    account: Option<&str>,
) -> Result<Arc<dyn Account>, IdentityError> {
    let secret = json!({"name": "cloudflare", "key": "token"});
    let identity = json!({"accessToken": {"secretRef": secret}, "accountID": account});
    provider.connect(&identity, token.as_bytes()).await
}

/// One zone, as the fake and as the adapter see it.
struct Fixture {
    fake: fake::Account,
    token: String,
    records: Box<dyn Records>,
}

impl Fixture {
    async fn on(plan: Plan) -> Self {
        let fake = fake::Cloudflare::shared().account(plan);
        fake.add_zone(DOMAIN).unwrap();
        let token = fake.token(TokenKind::User);
        let account = connect(&provider(), &token, None).await.unwrap();
        let records = account.open(&account.find_zones(&domain()).await.unwrap()[0]);
        Self {
            fake,
            token,
            records,
        }
    }

    fn seed(&self, name: &str, kind: &str, content: &str) -> String {
        let record = json!({"name": name, "type": kind, "content": content, "ttl": 300});
        self.fake.add_record(DOMAIN, record).unwrap()
    }

    async fn listed(&mut self, key: &Key) -> Option<Observed> {
        let snapshot = self.records.list().await.unwrap();
        snapshot.node(&key.name).get(key).cloned()
    }

    /// Writes `after` over what is there, and checks that the answer is what a listing shows.
    async fn write(&mut self, key: &Key, after: Option<Data>) -> Result<Option<Observed>, Error> {
        let change = Change {
            key: key.clone(),
            before: self.listed(key).await,
            after,
        };
        let set = self.records.apply(&[change]).await?.sets.pop();
        assert_eq!(set, self.listed(key).await);
        Ok(set)
    }
}

fn key(name: &str, kind: &str) -> Key {
    Key {
        name: Name::from_dotted(name).under(&domain()).unwrap(),
        kind: kind.parse().unwrap(),
        set_id: None,
    }
}

fn data(key: &Key, values: &[&str], options: Option<Json>) -> Data {
    let values = values.iter().map(|text| Value::parse(key.kind, text));
    Data::new(Some(300), values.map(Option::unwrap).collect(), options)
}

fn creation(name: &str) -> Change {
    let key = key(name, "A");
    Change {
        after: Some(data(&key, &["192.0.2.1"], None)),
        before: None,
        key,
    }
}
