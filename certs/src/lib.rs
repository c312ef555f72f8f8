//! The webhook's CA and serving certificate: issued, shared, rotated and reloaded.
//!
//! ```text
//! Secret ──> CA bundle of every webhook ──(a moment later)──> the certificate that is served
//! ```
//!
//! Trust comes first. A replica goes on serving its last good certificate until the bundle has held
//! the next one's CA for a moment, and a CA stays in the bundle until it expires. So replicas need
//! not switch together, and no admission request fails meanwhile. To distrust an old CA early,
//! empty the bundle: each replica restores only what it serves and what the Secret holds.
//!
//! `credential`, `issue`, `bundle` and `rotation` decide; `keeper` and `cluster` read and write.
//!
//! | Object, by name | Permissions |
//! |---|---|
//! | The Secret | `get`, `list`, `watch`; to issue, `update`, and `create` (which takes no name) |
//! | The ValidatingWebhookConfiguration | `get`, `list`, `watch`, `patch` |

mod bundle;
mod cluster;
mod credential;
#[cfg(test)]
mod fixtures;
mod issue;
mod keeper;
mod rotation;

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::RwLock;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use rotation::Rotation;

/// Where the certificate is kept, and whom it is for.
#[derive(Clone, Debug)]
pub struct Config {
    /// The Secret's namespace.
    pub namespace: String,
    /// The name of a Secret with the keys `tls.crt`, `tls.key` and `ca.crt`.
    pub secret: String,
    /// The DNS names and IP addresses that the API server calls. A certificate must cover them all.
    pub hosts: Vec<String>,
    /// The name of the ValidatingWebhookConfiguration, which someone else creates. Nothing else,
    /// such as cert-manager's CA injector, should manage its bundle.
    pub webhook_configuration: String,
    /// Who writes the Secret.
    pub issuer: Issuer,
}

/// Who writes the Secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Issuer {
    /// The replicas do, and renew when a third of `lifetime` is left.
    SelfSigned {
        /// How long a certificate and its CA are valid. Less than ten seconds counts as ten.
        lifetime: Duration,
    },
    /// Another program does, such as cert-manager.
    External,
}

/// Keeps one replica's serving certificate current. Clones share it.
#[derive(Clone)]
pub struct Certs {
    client: kube::Client,
    config: Arc<Config>,
    state: Arc<State>,
}

impl Certs {
    /// Does no I/O. Nothing is served until [`Self::run`] has found or made a certificate.
    pub fn new(client: kube::Client, config: Config) -> Self {
        Self {
            client,
            config: Arc::new(config),
            state: Arc::default(),
        }
    }

    /// Gives each new TLS connection the current certificate.
    pub fn resolver(&self) -> Arc<dyn ResolvesServerCert> {
        self.state.clone()
    }

    /// Follows the Secret and keeps the bundle. It never returns, and retries whatever fails.
    pub async fn run(&self) {
        let cluster = cluster::Cluster::new(self.client.clone(), &self.config);
        keeper::run(&cluster, &self.config, &self.state).await;
    }

    /// When the certificate that is served expires.
    pub fn expiry(&self) -> Option<SystemTime> {
        Some(self.state.rotation.read().served()?.expires)
    }

    /// `Ok` once a certificate is served that the bundle trusts, and from then on unless it
    /// expires: trouble with the API server must not take every replica out of the Service.
    pub fn readiness(&self) -> Result<(), String> {
        let readiness = self.state.rotation.read().readiness(SystemTime::now());
        readiness.map_err(|what| match &*self.state.trouble.read() {
            Some(why) => format!("{what}: {why}"),
            None => what.to_owned(),
        })
    }
}

impl fmt::Debug for Certs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Certs").field(&self.config).finish()
    }
}

#[derive(Debug, Default)]
struct State {
    rotation: RwLock<Rotation>,
    /// What went wrong in the last pass.
    trouble: RwLock<Option<String>>,
}

impl ResolvesServerCert for State {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.rotation.read().served()?.key.clone())
    }
}
