//! The Kubernetes API as JSON, and waiting on it.
//!
//! An interruption ends waits but never a request, so the clean-up sees all that was created.

use std::{cell::Cell, collections::BTreeMap, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use futures::StreamExt;
use kube::{
    Api, Client, ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams},
    runtime::{
        WatchStreamExt,
        watcher::{self, Event, watcher},
    },
};
use serde_json::{Value, json};
use tokio::{
    sync::watch,
    task::JoinHandle,
    time::{Instant, sleep, timeout},
};

pub const API_VERSION: &str = "dns.appthrust.io/v1alpha1";
pub const PROGRAMMED: &str = "Programmed";

/// Reasons that a working controller passes through on its way to a verdict.
const PASSING: [&str; 6] = [
    "ProviderChangePending",
    "ProviderIdentityNotReady",
    "ProviderUnavailable",
    "RecordSetConflict",
    "ZoneClassNotAccepted",
    "ZoneNotAccepted",
];

const POLL: Duration = Duration::from_millis(100);

pub type Objects = Api<DynamicObject>;

/// With no namespace, a namespaced kind is listed across all of them.
pub fn api(client: &Client, kind: &str, namespace: Option<&str>) -> Objects {
    let (group, version) = match kind {
        "Event" => ("", "v1"),
        "DNSRecord" => ("externaldns.k8s.io", "v1alpha1"),
        _ => ("dns.appthrust.io", "v1alpha1"),
    };
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind));
    match namespace {
        Some(namespace) => Api::namespaced_with(client.clone(), namespace, &resource),
        None => Api::all_with(client.clone(), &resource),
    }
}

pub async fn get(api: &Objects, name: &str) -> Result<Option<Value>> {
    Ok(api.get_opt(name).await?.map(|object| json!(object)))
}

pub async fn list(api: &Objects, params: &ListParams) -> Result<Vec<Value>> {
    let list = api.list(params).await?;
    Ok(list.iter().map(|object| json!(object)).collect())
}

/// Server-side apply, so a field that the manifest no longer has goes away.
pub async fn apply(api: &Objects, manifest: &Value, dry_run: bool) -> kube::Result<Value> {
    let mut params = PatchParams::apply("zonewarden-conformance").force();
    params.dry_run = dry_run;
    let (name, patch) = (text(manifest, "/metadata/name"), Patch::Apply(manifest));
    Ok(json!(api.patch(name, &params, &patch).await?))
}

pub async fn merge(api: &Objects, name: &str, patch: Value) -> Result<Value> {
    let (params, patch) = (PatchParams::default(), Patch::Merge(patch));
    Ok(json!(api.patch(name, &params, &patch).await?))
}

pub fn text<'a>(object: &'a Value, pointer: &str) -> &'a str {
    let found = object.pointer(pointer).and_then(Value::as_str);
    found.unwrap_or_default()
}

pub fn items<'a>(object: &'a Value, pointer: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    let found = object.pointer(pointer).and_then(Value::as_array);
    found.into_iter().flatten()
}

/// The conditions that speak of the object's present spec.
pub fn conditions(object: &Value) -> impl Iterator<Item = &Value> {
    items(object, "/status/conditions")
        .filter(|condition| condition["observedGeneration"] == object["metadata"]["generation"])
}

/// The condition that settles the object, if it has come to one or to the `expected` reason.
fn verdict<'a>(object: &'a Value, expected: &str) -> Option<&'a Value> {
    conditions(object).find(|condition| {
        let reason = text(condition, "/reason");
        match text(condition, "/status") {
            "True" => condition["type"] == PROGRAMMED,
            "False" => reason == expected || !PASSING.contains(&reason),
            _ => false,
        }
    })
}

fn describe(condition: &Value) -> String {
    let [kind, status, reason, message] =
        ["/type", "/status", "/reason", "/message"].map(|field| text(condition, field));
    let line = format!("{kind}={status}/{reason} {message}");
    line.trim_end().to_owned()
}

/// How long a wait may take, and whether the run has been told to stop.
pub struct Patience {
    pub limit: Duration,
    pub interrupted: Cell<bool>,
}

impl Patience {
    pub fn check(&self) -> Result<()> {
        ensure!(!self.interrupted.get(), "the run was interrupted");
        Ok(())
    }

    /// Repeats `probe` until it gives a value. Until then it says what is missing.
    pub async fn poll<T>(&self, probe: impl AsyncFn() -> Result<Result<T, String>>) -> Result<T> {
        let started = Instant::now();
        loop {
            match probe().await? {
                Ok(value) => return Ok(value),
                Err(missing) => self.go_on(started, || missing)?,
            }
            sleep(POLL).await;
        }
    }

    fn go_on(&self, started: Instant, missing: impl FnOnce() -> String) -> Result<()> {
        self.check()?;
        if started.elapsed() > self.limit {
            let limit = humantime::format_duration(self.limit);
            bail!("after {limit}, {}", missing());
        }
        Ok(())
    }
}

/// The run's objects of one kind. One watch serves all waits, where a hundred cases that polled
/// would keep the API server from its work.
pub struct Watched {
    pub api: Objects,
    seen: watch::Receiver<BTreeMap<String, Value>>,
    task: JoinHandle<()>,
}

impl Watched {
    pub fn start(api: Objects, selector: &str) -> Self {
        let (sender, seen) = watch::channel(BTreeMap::new());
        let config = watcher::Config::default().labels(selector);
        let mut events = watcher(api.clone(), config).default_backoff().boxed();
        let task = tokio::spawn(async move {
            while let Some(event) = events.next().await {
                sender.send_modify(|seen| match event {
                    Ok(Event::Init) => seen.clear(),
                    Ok(Event::Apply(object) | Event::InitApply(object)) => {
                        seen.insert(object.name_any(), json!(object));
                    }
                    Ok(Event::Delete(object)) => drop(seen.remove(&object.name_any())),
                    Ok(Event::InitDone) | Err(_) => {}
                });
            }
        });
        Self { api, seen, task }
    }

    /// Waits for the verdict on what was just written, and fails unless it has this reason.
    pub async fn expect(&self, written: &Value, reason: &str, wait: &Patience) -> Result<Value> {
        let live = self.settled(written, reason, wait).await?;
        let found = verdict(&live, reason).context("a settled object has a verdict")?;
        let is_expected = found["reason"] == reason;
        ensure!(is_expected, "expected {reason}, got {}", describe(found));
        Ok(live)
    }

    /// Waits for any verdict on what was just written.
    pub async fn settled(&self, written: &Value, reason: &str, wait: &Patience) -> Result<Value> {
        let is_current = |live: &&Value| {
            let same = |field: &str| live["metadata"][field] == written["metadata"][field];
            same("uid") && same("generation")
        };
        let name = text(written, "/metadata/name");
        self.until(name, reason, wait, |live| {
            let live = live.filter(is_current)?;
            verdict(live, reason).map(|_| live.clone())
        })
        .await
    }

    /// Deletes the object if it exists, and waits for its finalizers.
    pub async fn remove(&self, name: &str, wait: &Patience) -> Result<()> {
        match self.api.delete(name, &Default::default()).await {
            Err(kube::Error::Api(status)) if status.code == 404 => return Ok(()),
            other => other?,
        };
        // The watch may be behind, or between two lists, so the API server has the last word.
        wait.poll(async || {
            let unseen = |live: Option<&Value>| live.is_none().then_some(());
            self.until(name, "deleted", wait, unseen).await?;
            let exists = self.api.get_opt(name).await?.is_some();
            Ok((!exists).then_some(()).ok_or(format!("{name} is not gone")))
        })
        .await
    }

    async fn until<T>(
        &self,
        name: &str,
        goal: &str,
        wait: &Patience,
        test: impl Fn(Option<&Value>) -> Option<T>,
    ) -> Result<T> {
        let (mut seen, started) = (self.seen.clone(), Instant::now());
        loop {
            if let Some(found) = test(seen.borrow_and_update().get(name)) {
                return Ok(found);
            }
            wait.go_on(started, || {
                let seen = seen.borrow();
                let now = seen.get(name).into_iter().flat_map(conditions);
                let now: Vec<_> = now.map(describe).collect();
                format!("{name} is not {goal}; its conditions are {now:?}")
            })?;
            if let Ok(changed) = timeout(POLL, seen.changed()).await {
                changed.context("the watch has ended")?;
            }
        }
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        self.task.abort();
    }
}
