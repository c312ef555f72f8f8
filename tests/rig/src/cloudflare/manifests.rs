//! The manifests that put a [`Site`] on Cloudflare.

use serde_json::{Value, json};

use crate::{Manifest, Site, namespace, object};

impl Site {
    /// The domain `<namespace>.test`, on the Cloudflare provider.
    pub fn on_cloudflare(namespace: &str) -> Self {
        Self {
            provider: "cloudflare.dns.appthrust.io".to_owned(),
            ..Self::new(namespace)
        }
    }

    /// All that its Zone stands on: namespace, Secret, identity and class.
    pub fn cloudflare_platform(&self, token: &str) -> [Value; 4] {
        [
            namespace(&self.namespace),
            self.cloudflare_secret(token),
            self.cloudflare_identity(),
            self.class(),
        ]
    }

    pub fn cloudflare_secret(&self, token: &str) -> Value {
        object("v1", "Secret", &self.namespace, self.class().name())
            .with(json!({"stringData": {"token": token}}))
    }

    pub fn cloudflare_identity(&self) -> Value {
        let (api_version, class) = ("cloudflare.dns.appthrust.io/v1alpha1", self.class());
        let secret = json!({"name": class.name(), "key": "token"});
        object(
            api_version,
            "CloudflareIdentity",
            &self.namespace,
            class.name(),
        )
        .with_spec(json!({"accessToken": {"secretRef": secret}}))
    }
}
