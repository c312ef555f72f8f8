//! Reads, writes and watches the Secret and the webhook configuration, by name.
//!
//! Every call has a deadline, and every write is conditional on the version that was read, so of
//! replicas that race, one wins and the others read again.

use std::fmt::Debug;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::ByteString;
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration as Configuration;
use k8s_openapi::api::core::v1::Secret;
use k8s_openapi::serde::de::DeserializeOwned;
use kube::api::{Patch, PatchParams, PostParams};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, Resource};
use serde_json::json;
use tokio::sync::Notify;
use tokio::time::timeout;

use crate::Config;
use crate::credential::Data;

const FIELD_MANAGER: &str = "zonewarden";
const DEADLINE: Duration = Duration::from_secs(5);

/// A watch is started anew this often, in case it has stalled without an error.
const WATCH_DEADLINE: Duration = Duration::from_mins(10);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("another writer came first")]
    LostRace,
    #[error("{0}")]
    Failed(String),
}

pub struct Cluster<'a> {
    secrets: Api<Secret>,
    configurations: Api<Configuration>,
    config: &'a Config,
}

impl<'a> Cluster<'a> {
    pub fn new(client: Client, config: &'a Config) -> Self {
        Self {
            secrets: Api::namespaced(client.clone(), &config.namespace),
            configurations: Api::all(client),
            config,
        }
    }

    pub fn secret_title(&self) -> String {
        format!("Secret {}/{}", self.config.namespace, self.config.secret)
    }

    pub fn configuration_title(&self) -> String {
        let name = &self.config.webhook_configuration;
        format!("ValidatingWebhookConfiguration {name}")
    }

    pub async fn secret(&self) -> Result<Option<Secret>, Error> {
        let request = self.secrets.get_opt(&self.config.secret);
        call("get", self.secret_title(), request).await
    }

    /// Creates the Secret, or sets these keys in the one that was read and keeps the rest of it.
    pub async fn store(&self, read: Option<Secret>, data: Data) -> Result<(), Error> {
        let params = PostParams {
            field_manager: Some(FIELD_MANAGER.into()),
            ..PostParams::default()
        };
        let (name, title) = (&self.config.secret, self.secret_title());
        if let Some(mut secret) = read {
            secret.data.get_or_insert_default().extend(data);
            call(
                "update",
                title,
                self.secrets.replace(name, &params, &secret),
            )
            .await?;
        } else {
            let mut secret = Secret {
                type_: Some("kubernetes.io/tls".into()),
                data: Some(data),
                ..Secret::default()
            };
            secret.metadata.name = Some(name.clone());
            call("create", title, self.secrets.create(&params, &secret)).await?;
        }
        Ok(())
    }

    pub async fn configuration(&self) -> Result<Option<Configuration>, Error> {
        let name = &self.config.webhook_configuration;
        let request = self.configurations.get_opt(name);
        call("get", self.configuration_title(), request).await
    }

    /// Sets the bundle of every webhook in the configuration that was read.
    pub async fn set_bundle(&self, read: &Configuration, pem: String) -> Result<(), Error> {
        let client_config = json!({"caBundle": ByteString(pem.into_bytes())});
        let webhooks = read.webhooks.iter().flatten();
        let webhooks = webhooks.map(|w| json!({"name": w.name, "clientConfig": client_config}));
        let patch = Patch::Strategic(json!({
            "metadata": {"resourceVersion": read.metadata.resource_version},
            "webhooks": webhooks.collect::<Vec<_>>(),
        }));
        let params = PatchParams {
            field_manager: Some(FIELD_MANAGER.into()),
            ..PatchParams::default()
        };
        let name = &self.config.webhook_configuration;
        let request = self.configurations.patch(name, &params, &patch);
        call("patch", self.configuration_title(), request).await?;
        Ok(())
    }

    /// Rings `changed` whenever either object may have changed. It never returns.
    pub async fn watch(&self, changed: &Notify) {
        let config = self.config;
        tokio::join!(
            watch(&self.secrets, &config.secret, changed),
            watch(&self.configurations, &config.webhook_configuration, changed),
        );
    }
}

async fn watch<K>(api: &Api<K>, name: &str, changed: &Notify)
where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + 'static,
{
    loop {
        let by_name = watcher::Config::default().fields(&format!("metadata.name={name}"));
        let events = watcher(api.clone(), by_name).default_backoff();
        let follow = events.for_each(|event| {
            match event {
                Ok(_) => changed.notify_one(),
                Err(error) => {
                    let kind = K::kind(&());
                    tracing::warn!(%error, "cannot watch {kind} {name}; changes are seen late");
                }
            }
            std::future::ready(())
        });
        let _ = timeout(WATCH_DEADLINE, follow).await;
    }
}

async fn call<T>(
    verb: &str,
    title: String,
    request: impl Future<Output = kube::Result<T>>,
) -> Result<T, Error> {
    let why = match timeout(DEADLINE, request).await {
        Ok(Ok(answer)) => return Ok(answer),
        Ok(Err(kube::Error::Api(status))) if status.is_conflict() || status.is_already_exists() => {
            return Err(Error::LostRace);
        }
        Ok(Err(kube::Error::Api(status))) => status.message,
        Ok(Err(error)) => error.to_string(),
        Err(_) => format!("no answer within {} s", DEADLINE.as_secs()),
    };
    Err(Error::Failed(format!("cannot {verb} {title}: {why}")))
}
