//! Stands in for kube-proxy: listens at a Service's address, and forwards to its ready pods in turn.

use std::{
    collections::VecDeque,
    net::SocketAddr,
    sync::{Arc, Weak},
};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde_json::Value;

use crate::{Manifest, Pod, Relay, pod::Endpoint};

type Endpoints = Arc<Mutex<VecDeque<Weak<Endpoint>>>>;

pub struct Service {
    relay: Relay,
    endpoints: Endpoints,
    selector: Value,
}

impl Service {
    /// Serves one port of a stored Service, whose `targetPort` must be a name.
    pub(crate) async fn start(service: &Value, port: u16) -> Result<Self> {
        let mut ports = service["spec"]["ports"].as_array().into_iter().flatten();
        let found = ports.find(|entry| entry["port"] == port);
        let found = found.with_context(|| format!("the Service has no port {port}"))?;
        let target = found.text("/targetPort").to_owned();
        let address = SocketAddr::new(service.text("/spec/clusterIP").parse()?, port);
        let endpoints = Endpoints::default();
        let shared = endpoints.clone();
        let choose = move || next_ready(shared.clone(), target.clone());
        Ok(Self {
            relay: Relay::start(address, choose).await?,
            endpoints,
            selector: service["spec"]["selector"].clone(),
        })
    }

    /// Takes the pod in, if the Service selects these labels.
    pub(crate) fn offer(&self, pod: &Pod, labels: &Value) {
        if labels.with(self.selector.clone()) == *labels {
            self.endpoints.lock().push_back(pod.endpoint());
        }
    }

    pub fn relay(&self) -> &Relay {
        &self.relay
    }
}

/// A pod is probed for each connection, so it gets one at the very moment that it claims to be ready.
async fn next_ready(endpoints: Endpoints, port: String) -> Option<SocketAddr> {
    let candidates: Vec<_> = {
        let mut endpoints = endpoints.lock();
        endpoints.retain(|endpoint| endpoint.strong_count() > 0);
        let first = endpoints.pop_front()?;
        endpoints.push_back(first);
        endpoints.iter().filter_map(Weak::upgrade).collect()
    };
    for endpoint in candidates {
        if endpoint.probe("readinessProbe").await.is_ok() {
            return endpoint.port(&port).ok();
        }
    }
    None
}
