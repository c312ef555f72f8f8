//! Reads a cluster as a person does: once, in pages, and with whatever rights they have.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use clap::Args;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ListMeta;
use kube::api::{DynamicObject, GetParams, ListParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::core::{ApiResource, Request};
use kube::{Client, Config, Resource};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use tokio::time::timeout;
use zonewarden_rules::diagnosis::Sight;
use zonewarden_rules::object::{Bare, ObjectKey};

/// For the first answer, which costs the API server nothing.
const GREETING: Duration = Duration::from_secs(5);
const DEADLINE: Duration = Duration::from_secs(60);
const PAGE: u32 = 500;
const CONTEXT: &str = "cannot set up access to the cluster";

#[derive(Debug, Args)]
pub struct Access {
    /// The kubeconfig to use [default: KUBECONFIG, ~/.kube/config, then the pod's account]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,

    /// The kubeconfig's context to use [default: its current one]
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
}

pub struct Cluster {
    pub client: Client,
    server: String,
    /// Where to look when the cluster cannot be read as a whole.
    pub namespace: String,
    /// The lists that were refused or incomplete.
    gaps: RefCell<BTreeSet<String>>,
}

#[derive(Deserialize)]
struct Page<'a> {
    metadata: ListMeta,
    #[serde(borrow)]
    items: Vec<&'a RawValue>,
}

pub fn resource<K: Resource<DynamicType = ()>>() -> ApiResource {
    ApiResource::erase::<K>(&())
}

impl Access {
    pub async fn config(&self) -> Result<Config> {
        let options = KubeConfigOptions {
            context: self.context.clone(),
            ..KubeConfigOptions::default()
        };
        Ok(match (&self.kubeconfig, &self.context) {
            (Some(path), _) => {
                Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await?
            }
            (None, Some(_)) => Config::from_kubeconfig(&options).await?,
            (None, None) => Config::infer().await?,
        })
    }
}

impl Cluster {
    /// Returns once the API server has answered. `namespace` replaces the context's.
    pub async fn connect(access: &Access, namespace: Option<String>) -> Result<Self> {
        Self::open(access.config().await.context(CONTEXT)?, namespace).await
    }

    /// [`Self::connect`], for a caller that has read the kubeconfig.
    pub async fn open(config: Config, namespace: Option<String>) -> Result<Self> {
        let cluster = Self {
            server: config.cluster_url.to_string(),
            namespace: namespace.unwrap_or_else(|| config.default_namespace.clone()),
            client: Client::try_from(config).context(CONTEXT)?,
            gaps: RefCell::default(),
        };
        let greeting = cluster.client.list_core_api_versions();
        match cluster.ask(GREETING, greeting).await? {
            Sight::Seen(_) => Ok(cluster),
            Sight::Hidden => bail!("{} lets you read nothing; log in", cluster.server),
            Sight::Absent => bail!("{} is not a Kubernetes API server", cluster.server),
        }
    }

    async fn ask<T>(
        &self,
        deadline: Duration,
        request: impl Future<Output = kube::Result<T>>,
    ) -> Result<Sight<T>> {
        let server = &self.server;
        let reply = timeout(deadline, request).await;
        match reply.map_err(|_| anyhow!("cannot reach {server}: no answer in {deadline:?}"))? {
            Ok(found) => Ok(Sight::Seen(found)),
            Err(kube::Error::Discovery(_)) => Ok(Sight::Absent),
            Err(kube::Error::Api(status)) => match status.code {
                401 => bail!("{server} does not accept your credentials; log in again"),
                403 => Ok(Sight::Hidden),
                404 => Ok(Sight::Absent),
                code => bail!("{server} answers {code}: {:?}", status.message),
            },
            Err(error) => bail!("cannot reach {server}: {}", anyhow!(error).root_cause()),
        }
    }

    /// The resource of a kind, at the version that the cluster prefers. Anyone may ask this.
    pub async fn discover(&self, group: &str, kind: &str) -> Result<Option<ApiResource>> {
        let group = self.ask(DEADLINE, kube::discovery::group(&self.client, group));
        let found = group.await?;
        let found = found.seen().and_then(|it| it.recommended_kind(kind));
        Ok(found.map(|(resource, _)| resource))
    }

    /// The names of the CRDs of these resources that are not installed.
    pub async fn missing(&self, resources: &[ApiResource]) -> Result<Vec<String>> {
        let mut missing = Vec::new();
        for group in resources.chunk_by(|a, b| a.api_version == b.api_version) {
            let served = self.client.list_api_group_resources(&group[0].api_version);
            let served = self.ask(DEADLINE, served).await?;
            let served = served.seen().map_or(&[][..], |list| &list.resources);
            let is_missing = |it: &&ApiResource| served.iter().all(|found| found.name != it.plural);
            let name = |it: &ApiResource| format!("{}.{}", it.plural, it.group);
            missing.extend(group.iter().filter(is_missing).map(name));
        }
        Ok(missing)
    }

    pub async fn get<T: DeserializeOwned>(
        &self,
        resource: &ApiResource,
        key: &ObjectKey,
    ) -> Result<Sight<T>> {
        if !key.is_well_formed() {
            return Ok(Sight::Absent);
        }
        let namespace = Some(&*key.namespace).filter(|it| !it.is_empty());
        let request = Request::new(DynamicObject::url_path(resource, namespace));
        let request = request.get(&key.name, &GetParams::default())?;
        let text = self.ask(DEADLINE, self.client.request_text(request));
        Ok(match text.await? {
            Sight::Seen(text) => Sight::Seen(
                serde_json::from_str(&text)
                    .with_context(|| format!("cannot read {} {key}", resource.kind))?,
            ),
            Sight::Absent => Sight::Absent,
            Sight::Hidden => Sight::Hidden,
        })
    }

    pub async fn may_list(&self, resource: &ApiResource, namespace: &str) -> Result<bool> {
        let request = Request::new(DynamicObject::url_path(resource, Some(namespace)));
        let request = request.list(&ListParams::default().limit(1))?;
        let reply = self.ask(DEADLINE, self.client.request_text(request));
        Ok(reply.await?.seen().is_some())
    }

    /// Any one object with these labels. A kind whose CRD is missing has none.
    pub async fn first(
        &self,
        resource: &ApiResource,
        namespace: Option<&str>,
        labels: &str,
    ) -> Result<Sight<Bare>> {
        let request = Request::new(DynamicObject::url_path(resource, namespace));
        let request = request.list(&ListParams::default().labels(labels).limit(1))?;
        let reply = self.ask(DEADLINE, self.client.request_text(request));
        let text = match reply.await? {
            Sight::Seen(text) => text,
            Sight::Absent => return Ok(Sight::Absent),
            Sight::Hidden => return Ok(Sight::Hidden),
        };
        Ok(match serde_json::from_str::<Page>(&text)?.items.first() {
            Some(item) => Sight::Seen(serde_json::from_str(item.get())?),
            None => Sight::Absent,
        })
    }

    /// Shows `visit` each object, with one page in memory. False means that the list is refused.
    pub async fn try_list<T: DeserializeOwned>(
        &self,
        resource: &ApiResource,
        namespace: Option<&str>,
        selectors: &ListParams,
        mut visit: impl FnMut(T),
    ) -> Result<bool> {
        let requests = Request::new(DynamicObject::url_path(resource, namespace));
        let mut params = selectors.clone().limit(PAGE);
        loop {
            let text = self.client.request_text(requests.list(&params)?);
            let text = match self.ask(DEADLINE, text).await? {
                Sight::Seen(text) => text,
                Sight::Hidden => return Ok(false),
                Sight::Absent => bail!("the cluster does not serve {}", resource.plural),
            };
            let page: Page = serde_json::from_str(&text)
                .with_context(|| format!("cannot read the list of {}", resource.plural))?;
            for item in page.items {
                match serde_json::from_str(item.get()) {
                    Ok(object) => visit(object),
                    Err(_) => self.note_gap(format!("malformed {}s", resource.kind)),
                }
            }
            params.continue_token = page.metadata.continue_.filter(|it| !it.is_empty());
            if params.continue_token.is_none() {
                return Ok(true);
            }
        }
    }

    /// Lists `namespace`, or else all that may be read. False means that some of that was refused.
    pub async fn list<T: DeserializeOwned>(
        &self,
        resource: &ApiResource,
        namespace: Option<&str>,
        selectors: &ListParams,
        mut visit: impl FnMut(T),
    ) -> Result<bool> {
        if self
            .try_list(resource, namespace, selectors, &mut visit)
            .await?
        {
            return Ok(true);
        }
        let (kind, own) = (&resource.kind, Some(&*self.namespace));
        let has_own = namespace.is_none() && self.try_list(resource, own, selectors, visit).await?;
        self.note_gap(match has_own {
            true => format!("{kind}s outside {}", self.namespace),
            false => format!("{kind}s"),
        });
        Ok(false)
    }

    pub fn note_gap(&self, what: String) {
        self.gaps.borrow_mut().insert(what);
    }

    pub fn gaps(&self) -> Vec<String> {
        self.gaps.borrow().iter().cloned().collect()
    }
}
