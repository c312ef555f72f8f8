//! API requests for objects of any kind. An object's manifest is also its address.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use futures::{StreamExt, TryStreamExt, stream, stream::LocalBoxStream};
use kube::{
    Client, Resource,
    api::{
        ApiResource, DeleteParams, DynamicObject, GetParams, GroupVersionKind, ListParams, Patch,
        PatchParams, PostParams, WatchEvent, WatchParams,
    },
    core::Request,
};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use crate::{Manifest, wait::DEADLINE};

const CONCURRENT_CLIENTS: usize = 16;

#[derive(Clone)]
pub struct Kube {
    client: Client,
}

impl Kube {
    pub(crate) fn new(client: Client) -> Self {
        Self { client }
    }

    pub fn client(&self) -> Client {
        self.client.clone()
    }

    /// GET on a path that is not an object's, such as `/readyz`.
    pub async fn get_text(&self, path: &str) -> Result<String> {
        let request = axum::http::Request::get(path).body(Vec::new())?;
        Ok(self.client.request_text(request).await?)
    }

    pub async fn get(&self, object: &Value) -> Result<Value> {
        let found = self.find(object).await?;
        found.with_context(|| format!("{} {} does not exist", object["kind"], object.name()))
    }

    pub async fn find(&self, object: &Value) -> Result<Option<Value>> {
        let request = collection(object).get(object.name(), &GetParams::default())?;
        match self.client.request(request).await {
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
            other => Ok(Some(other?)),
        }
    }

    /// The objects that share the kind, namespace and labels of `like`.
    pub async fn list(&self, like: &Value) -> Result<Vec<Value>> {
        let mut list = self.snapshot(like).await?;
        Ok(serde_json::from_value(list["items"].take())?)
    }

    /// Starts to follow what [`Self::list`] would return, missing no version from now on.
    pub async fn watch(&self, like: &Value) -> Result<Watch> {
        // Version "0" would ask for a streaming list, which an older etcd cannot back.
        let now = self.snapshot(like).await?;
        let version = now.text("/metadata/resourceVersion").to_owned();
        Ok(Watch {
            events: self.events(like, &version).await?,
            kube: self.clone(),
            like: like.clone(),
            version,
        })
    }

    pub async fn create(&self, object: &Value) -> Result<Value> {
        self.post(object, false).await
    }

    /// Creates them from 16 clients at once.
    pub async fn create_all(&self, objects: &[Value]) -> Result<()> {
        stream::iter(objects.iter().map(Ok))
            .try_for_each_concurrent(CONCURRENT_CLIENTS, async |object| {
                self.create(object).await.map(drop)
            })
            .await
    }

    /// Goes through admission, but stores nothing.
    pub async fn dry_run(&self, object: &Value) -> Result<Value> {
        self.post(object, true).await
    }

    /// Server-side apply: creates the object or makes it match.
    pub async fn apply(&self, object: &Value) -> Result<Value> {
        let params = PatchParams::apply("rig").force();
        let request = collection(object).patch(object.name(), &params, &Patch::Apply(object))?;
        Ok(self.client.request(request).await?)
    }

    /// A JSON merge patch.
    pub async fn patch(&self, object: &Value, patch: Value) -> Result<Value> {
        let params = PatchParams::default();
        let request = collection(object).patch(object.name(), &params, &Patch::Merge(patch))?;
        Ok(self.client.request(request).await?)
    }

    pub async fn patch_spec(&self, object: &Value, spec: Value) -> Result<Value> {
        self.patch(object, json!({"spec": spec})).await
    }

    pub async fn patch_status(&self, object: &Value, status: Value) -> Result<Value> {
        let (params, patch) = (PatchParams::default(), json!({"status": status}));
        let request = collection(object).patch_subresource(
            "status",
            object.name(),
            &params,
            &Patch::Merge(patch),
        )?;
        Ok(self.client.request(request).await?)
    }

    /// Asks for deletion, without waiting for finalizers.
    pub async fn delete(&self, object: &Value) -> Result<()> {
        let request = collection(object).delete(object.name(), &DeleteParams::default())?;
        self.client.request_text(request).await?;
        Ok(())
    }

    async fn snapshot(&self, like: &Value) -> Result<Value> {
        let request = collection(like).list(&ListParams::default().labels(&selector(like)))?;
        Ok(self.client.request(request).await?)
    }

    async fn events(&self, like: &Value, version: &str) -> Result<Events> {
        let params = WatchParams::default().labels(&selector(like));
        let request = collection(like).watch(&params, version)?;
        Ok(self.client.request_events(request).await?.boxed_local())
    }

    async fn post(&self, object: &Value, dry_run: bool) -> Result<Value> {
        let params = PostParams {
            dry_run,
            field_manager: None,
        };
        let request = collection(object).create(&params, serde_json::to_vec(object)?)?;
        Ok(self.client.request(request).await?)
    }
}

type Events = LocalBoxStream<'static, kube::Result<WatchEvent<Value>>>;

pub struct Watch {
    events: Events,
    kube: Kube,
    like: Value,
    /// Where to go on from when the API server ends the request, which it does after 290 s.
    version: String,
}

impl Watch {
    /// Every version not yet seen, up to and including the first that satisfies `last`.
    pub async fn until(&mut self, last: impl Fn(&Value) -> bool) -> Result<Vec<Value>> {
        self.until_within(DEADLINE, last).await
    }

    /// [`Self::until`], for work that takes longer.
    pub async fn until_within(
        &mut self,
        limit: Duration,
        last: impl Fn(&Value) -> bool,
    ) -> Result<Vec<Value>> {
        let deadline = Instant::now() + limit;
        let mut seen = Vec::new();
        while !seen.last().is_some_and(&last) {
            match timeout_at(deadline, self.events.try_next()).await {
                Ok(Ok(Some(WatchEvent::Added(new) | WatchEvent::Modified(new)))) => {
                    self.version = new.text("/metadata/resourceVersion").into();
                    seen.push(new);
                }
                Ok(Ok(Some(WatchEvent::Bookmark(mark)))) => {
                    self.version = mark.metadata.resource_version;
                }
                Ok(Ok(Some(WatchEvent::Deleted(_)))) => {}
                Ok(Ok(None)) => self.events = self.kube.events(&self.like, &self.version).await?,
                end => bail!("the watch ended with {end:?} after {:#}", json!(seen)),
            }
        }
        Ok(seen)
    }
}

pub(crate) fn resource(object: &Value) -> ApiResource {
    let api_version = object.text("/apiVersion");
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, object.text("/kind")))
}

fn collection(object: &Value) -> Request {
    let namespace = Some(object.namespace()).filter(|namespace| !namespace.is_empty());
    Request::new(DynamicObject::url_path(&resource(object), namespace))
}

fn selector(like: &Value) -> String {
    let labels = like["metadata"]["labels"].as_object().into_iter().flatten();
    let terms = labels.map(|(key, value)| format!("{key}={}", value.text("")));
    terms.collect::<Vec<_>>().join(",")
}
