//! The chart, installed. A cluster here has no nodes, so the test starts and stops each pod.

use std::{
    net::SocketAddr,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::{Cluster, Helm, Kube, Manifest, Pod, Service, Zonewarden, object};

const NAME: &str = "zonewarden";

pub struct Release {
    pub helm: Helm,
    /// The Service that the webhook configuration names.
    pub service: Service,
    binary: PathBuf,
    cluster: Arc<Cluster>,
}

impl Release {
    /// `helm install`. `binary` takes the place of the image.
    pub async fn install(cluster: &Arc<Cluster>, binary: &Path, values: &Value) -> Result<Self> {
        let helm = Helm::new(cluster)?;
        let installed = helm.chart(&["install", "--create-namespace"], values);
        installed.await?.succeeded().context("helm install")?;
        Self::installed(cluster, binary).await
    }

    /// A release that is there already.
    pub async fn installed(cluster: &Arc<Cluster>, binary: &Path) -> Result<Self> {
        Ok(Self {
            helm: Helm::new(cluster)?,
            service: serve_webhook(&cluster.kube()?).await?,
            binary: binary.to_owned(),
            cluster: cluster.clone(),
        })
    }

    pub async fn upgrade(&self, values: &Value) -> Result<()> {
        let upgraded = self.helm.chart(&["upgrade"], values).await?;
        upgraded.succeeded().map(drop).context("helm upgrade")
    }

    pub async fn uninstall(self) -> Result<()> {
        let command = format!("helm uninstall {NAME} -n {}", Zonewarden::NAMESPACE);
        self.helm.shell(&command).await.map(drop)
    }

    /// The address of the ValidatingWebhookConfiguration.
    pub fn webhook_configuration() -> Value {
        let api_version = "admissionregistration.k8s.io/v1";
        object(api_version, "ValidatingWebhookConfiguration", "", NAME)
    }

    pub fn deployment() -> Value {
        object("apps/v1", "Deployment", Zonewarden::NAMESPACE, NAME)
    }

    /// Starts a pod of the Deployment as it is stored now, and does not wait for it.
    pub async fn start_pod(&self) -> Result<Pod> {
        self.start_pod_via(self.cluster.address()).await
    }

    /// The same, for a pod that reaches the API server through a [`crate::Relay`].
    pub async fn start_pod_via(&self, api_server: SocketAddr) -> Result<Pod> {
        let deployment = self.cluster.kube()?.get(&Self::deployment()).await?;
        let template = &deployment["spec"]["template"];
        let account = template.text("/spec/serviceAccountName");
        let token = self.cluster.token(Zonewarden::NAMESPACE, account).await?;
        let user = format!("pod-{}", fastrand::u64(..));
        let kubeconfig = self
            .cluster
            .write_kubeconfig_via(api_server, &user, &token)?;
        let container = &template["spec"]["containers"][0];
        let pod = Pod::start(&self.binary, container, &kubeconfig)?;
        self.service.offer(&pod, &template["metadata"]["labels"]);
        Ok(pod)
    }

    pub async fn ready_pod(&self) -> Result<Pod> {
        let mut pod = self.start_pod().await?;
        pod.ready().await?;
        Ok(pod)
    }

    /// Two pods that start at the same moment, once both are ready.
    pub async fn ready_pair(&self) -> Result<[Pod; 2]> {
        tokio::try_join!(self.ready_pod(), self.ready_pod()).map(Into::into)
    }
}

async fn serve_webhook(kube: &Kube) -> Result<Service> {
    // A dry run has the Service, and no configuration that names it.
    let configuration = kube.find(&Release::webhook_configuration()).await?;
    let target = configuration.map_or_else(
        || json!({"namespace": Zonewarden::NAMESPACE, "name": NAME, "port": 9443}),
        |configuration| configuration["webhooks"][0]["clientConfig"]["service"].clone(),
    );
    let (namespace, name) = (target.text("/namespace"), target.text("/name"));
    let service = kube.get(&object("v1", "Service", namespace, name)).await?;
    Service::start(&service, serde_json::from_value(target["port"].clone())?).await
}
