//! A strict fake of an ExternalDNS webhook provider, in this process and on loopback.
//!
//! It shares no code with the adapter. Like most real providers it has no transactions, finds a
//! record only as it listed it, and answers 500 to whatever it dislikes.

mod server;
mod state;

use std::{net::SocketAddr, sync::Arc};

use anyhow::Result;
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use tokio::{net::TcpListener, task::JoinSet};

pub use state::{Call, Fault, State};

use crate::{Manifest, Site, free_address, object};

pub struct WebhookProvider {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
    /// Ends the server when dropped.
    task: JoinSet<std::io::Result<()>>,
}

impl WebhookProvider {
    /// It has an address, where nothing listens yet.
    pub fn stopped(domains: &[&str]) -> Result<Self> {
        Ok(Self {
            address: free_address()?,
            state: Arc::new(Mutex::new(State::new(domains))),
            task: JoinSet::new(),
        })
    }

    pub async fn start(domains: &[&str]) -> Result<Self> {
        let mut provider = Self::stopped(domains)?;
        provider.listen().await?;
        Ok(provider)
    }

    pub async fn listen(&mut self) -> Result<()> {
        let listener = TcpListener::bind(self.address).await?;
        let serving = axum::serve(listener, server::router(self.state.clone()));
        self.task.spawn(serving.into_future());
        Ok(())
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }
}

impl Site {
    /// The domain `<namespace>.test`, on the webhook provider.
    pub fn on_webhook(namespace: &str) -> Self {
        Self {
            provider: "webhook.dns.appthrust.io".to_owned(),
            ..Self::new(namespace)
        }
    }

    pub fn webhook_identity(&self, url: &str) -> Value {
        let (api_version, class) = ("webhook.dns.appthrust.io/v1alpha1", self.class());
        object(
            api_version,
            "WebhookIdentity",
            &self.namespace,
            class.name(),
        )
        .with_spec(json!({"url": url}))
    }
}
