//! Waiting for an object to reach a state. Conditions count only at the current generation.

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use crate::{Kube, Manifest, eventually};

impl Kube {
    /// Waits until the stored object satisfies `test`, and returns it.
    pub async fn wait_until(
        &self,
        object: &Value,
        what: &str,
        test: impl Fn(&Value) -> bool,
    ) -> Result<Value> {
        eventually(&format!("{}: {what}", describe(object)), async || {
            let mut live = self.get(object).await?;
            if !test(&live) {
                live["metadata"]["managedFields"].take();
                bail!("{live:#}");
            }
            Ok(live)
        })
        .await
    }

    /// Waits for a condition, written `Type=Status` or `Type=Status/Reason`.
    pub async fn wait_for(&self, object: &Value, condition: &str) -> Result<Value> {
        self.wait_until(object, condition, |live| has(live, condition))
            .await
    }

    /// Waits for a Zone or a RecordSet to be accepted and programmed.
    pub async fn programmed(&self, object: &Value) -> Result<Value> {
        self.wait_until(object, "accepted and programmed", is_programmed)
            .await
    }

    /// Succeeds if exactly `count` objects like this one exist now, and all are programmed.
    pub async fn expect_all_programmed(&self, like: &Value, count: usize) -> Result<()> {
        let all = self.list(like).await?;
        let mut pending = all.iter().filter(|live| !is_programmed(live));
        if let Some(first) = pending.next() {
            let (more, status) = (pending.count(), &first["status"]);
            bail!("{} and {more} more are pending: {status}", describe(first));
        }
        ensure!(all.len() == count, "{} exist, not {count}", all.len());
        Ok(())
    }

    pub async fn gone(&self, object: &Value) -> Result<()> {
        eventually(&format!("{} to go", describe(object)), async || {
            let Some(live) = self.find(object).await? else {
                return Ok(());
            };
            let finalizers = &live["metadata"]["finalizers"];
            bail!("finalizers {finalizers}, status {:#}", live["status"])
        })
        .await
    }

    /// Deletes the object and waits for its finalizers.
    pub async fn remove(&self, object: &Value) -> Result<()> {
        self.delete(object).await?;
        self.gone(object).await
    }
}

fn has(live: &Value, condition: &str) -> bool {
    let mut parts = condition.split(['=', '/']);
    let found = parts.next().and_then(|name| live.condition(name));
    found.is_some_and(|found| {
        let mut wanted = ["status", "reason"].into_iter().zip(parts);
        wanted.all(|(field, value)| found[field] == value)
    })
}

fn is_programmed(live: &Value) -> bool {
    has(live, "Accepted=True/Accepted") && has(live, "Programmed=True/Programmed")
}

fn describe(object: &Value) -> String {
    let kind = object.text("/kind");
    format!("{kind} {}/{}", object.namespace(), object.name())
}
