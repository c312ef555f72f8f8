//! The adapter against the rig's fake provider.

mod faults;
mod records;

use serde_json::json;
use zonewarden_crds::RecordType;
use zonewarden_rig::webhook_provider::WebhookProvider;
use zonewarden_rules::observed::{Change, Observed};
use zonewarden_rules::record::{Data, Key, Value};

use super::*;

const DOMAIN: &str = "example.test";

struct Bench {
    fake: WebhookProvider,
    account: Arc<dyn Account>,
    records: Box<dyn Records>,
}

impl Bench {
    async fn new() -> Self {
        Self::of(Webhook::new(crate::Settings::default())).await
    }

    async fn of(provider: Webhook) -> Self {
        let fake = WebhookProvider::start(&[DOMAIN]).await.unwrap();
        let identity = json!({"url": fake.url()});
        let account = provider.connect(&identity, &[]).await.unwrap();
        Self {
            records: account.open(&zone(&Name::from_dotted(DOMAIN))),
            fake,
            account,
        }
    }

    async fn observed(&mut self, key: &Key) -> Option<Observed> {
        let snapshot = self.records.list().await.unwrap();
        snapshot.node(&key.name).get(key).cloned()
    }

    /// What the controller would plan for wanted data.
    async fn change(&mut self, key: &Key, wanted: Option<Data>) -> Change {
        let asked: Vec<_> = wanted.iter().map(|data| (key, data)).collect();
        self.records.prepare(&asked).await.unwrap();
        Change {
            key: key.clone(),
            before: self.observed(key).await,
            after: wanted.map(|data| self.records.normalize(key, &data).unwrap_or(data)),
        }
    }

    async fn put(&mut self, key: &Key, wanted: Option<Data>) -> Result<(), Error> {
        let change = self.change(key, wanted).await;
        self.records.apply(&[change]).await.map(drop)
    }

    async fn is_at_rest(&mut self, key: &Key, wanted: Data) -> bool {
        let Change { before, after, .. } = self.change(key, Some(wanted)).await;
        before.map(|set| set.data) == after
    }
}

fn key(leaf: &str, kind: RecordType) -> Key {
    Key {
        name: Name::from_dotted(&format!("{leaf}.{DOMAIN}")),
        kind,
        set_id: None,
    }
}

fn a(leaf: &str) -> Key {
    key(leaf, RecordType::A)
}

fn data(kind: RecordType, values: &[&str]) -> Data {
    let values = values.iter().map(|text| Value::parse(kind, text).unwrap());
    Data::new(Some(60), values.collect(), None)
}

fn address() -> Data {
    data(RecordType::A, &["192.0.2.1"])
}
