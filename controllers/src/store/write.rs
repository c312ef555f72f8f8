//! Requests about single objects. Each has a deadline, and its reply goes into the cache.

use std::time::Duration;

use http::{Method, Uri};
use kube::Resource;
use kube::api::{DeleteParams, GetParams, Patch, PatchParams, PostParams, Preconditions};
use kube::core::Request;
use serde::Serialize;
use serde_json::{Value as Json, json};
use zonewarden_crds::FIELD_MANAGER;
use zonewarden_rules::object::{Bare, Meta, ObjectKey, is_inherited};

use super::{Cached, Raw, Store};

const DEADLINE: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The object is not as we read it. The watch will bring the news.
    #[error("the object has changed: {0}")]
    Outdated(String),
    #[error("not found: {0}")]
    NotFound(String),
    #[error("{0}")]
    Failed(String),
}

/// Puts a deadline on a call to the API server.
pub async fn timed<T>(call: impl Future<Output = kube::Result<T>>) -> Result<T, Error> {
    match tokio::time::timeout(DEADLINE, call).await {
        Ok(Ok(reply)) => Ok(reply),
        Ok(Err(kube::Error::Api(status))) => Err(match status.code {
            404 => Error::NotFound(status.message),
            409 => Error::Outdated(status.message),
            // How a JSON patch whose test fails is answered.
            422 if status
                .details
                .as_ref()
                .is_none_or(|details| details.causes.is_empty()) =>
            {
                Error::Outdated(status.message)
            }
            _ => Error::Failed(status.message),
        }),
        Ok(Err(error)) => Err(Error::Failed(error.to_string())),
        Err(_) => Err(Error::Failed(
            "the API server did not answer in time".into(),
        )),
    }
}

type Built = Result<http::Request<Vec<u8>>, kube::core::request::Error>;

impl<T: Cached> Store<T> {
    /// Reads an object live.
    pub async fn refresh(&self, key: &ObjectKey) -> Result<(), Error> {
        if !key.is_well_formed() {
            return Ok(());
        }
        self.refresh_any(key).await
    }

    /// The same for a kind that can be large: only the metadata is read, unless it has changed.
    pub async fn confirm(&self, key: &ObjectKey) -> Result<(), Error> {
        if let Some(cached) = self.get(key) {
            let request = self
                .collection(key)
                .get_metadata(&key.name, &GetParams::default());
            match self.send(request).await {
                Ok(live) if live.version() == cached.meta().resource_version => return Ok(()),
                Err(error @ Error::Failed(_)) => return Err(error),
                _ => {}
            }
        }
        self.refresh(key).await
    }

    /// The same for a name that came from the API server, which for some kinds may have any character.
    pub async fn refresh_any(&self, key: &ObjectKey) -> Result<(), Error> {
        let name: String = url::form_urlencoded::byte_serialize(key.name.as_bytes()).collect();
        let cached = self.get(key);
        match self
            .send(
                self.collection(key)
                    .get(&name.replace('+', "%20"), &GetParams::default()),
            )
            .await
        {
            Ok(raw) => self.absorb(&raw),
            Err(Error::NotFound(_)) => cached.iter().for_each(|cached| self.bury(cached.meta())),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// The metadata of an object that the cache may be leaving out.
    pub async fn peek(&self, key: &ObjectKey) -> Result<Meta, Error> {
        let raw = self
            .send(self.collection(key).get(&key.name, &GetParams::default()))
            .await?;
        let object: Result<Bare, _> = serde_json::from_str(raw.json());
        object
            .map(|object| object.metadata)
            .map_err(|error| Error::Failed(error.to_string()))
    }

    /// Creates an object from its `metadata` and `spec`.
    pub async fn create(&self, key: &ObjectKey, object: Json) -> Result<(), Error> {
        let raw = self
            .send(
                self.collection(key)
                    .create(&post_params(), self.complete(key, object)),
            )
            .await?;
        self.absorb(&raw);
        Ok(())
    }

    /// Replaces an object's `metadata` and `spec`, if it has not changed since `meta` was read.
    pub async fn replace(&self, meta: &Meta, mut object: Json) -> Result<(), Error> {
        let key = meta.key();
        object["metadata"]["resourceVersion"] = json!(meta.resource_version.to_string());
        let is_last_word = meta.is_deleting()
            && object["metadata"]["finalizers"]
                .as_array()
                .is_some_and(Vec::is_empty);
        self.update(
            meta,
            self.collection(&key)
                .replace(&key.name, &post_params(), self.complete(&key, object)),
        )
        .await?;
        if is_last_word {
            self.bury(meta);
        }
        Ok(())
    }

    /// Replaces the status, whatever else has changed: a status has one writer, and says which
    /// generation it answers.
    pub async fn set_status(&self, meta: &Meta, status: &impl Serialize) -> Result<(), Error> {
        let patch = guarded(
            meta,
            [json!({"op": "add", "path": "/status", "value": status})],
        )?;
        self.update(
            meta,
            self.collection(&meta.key()).patch_subresource(
                "status",
                &meta.name,
                &patch_params(),
                &patch,
            ),
        )
        .await
    }

    /// Adds or removes a finalizer, and dns-api's that it stands in for. Those of others stay.
    pub async fn set_finalizer(&self, meta: &Meta, name: &str, wanted: bool) -> Result<(), Error> {
        // The API server takes no new finalizer on an object that is being deleted.
        let inherits = meta.finalizers.iter().any(|other| is_inherited(other));
        if (meta.has_finalizer(name) == wanted && !inherits) || (wanted && meta.is_deleting()) {
            return Ok(());
        }
        let others = meta
            .finalizers
            .iter()
            .map(String::as_str)
            .filter(|other| *other != name && !is_inherited(other));
        let next: Vec<&str> = others.chain(wanted.then_some(name)).collect();
        let current = Some(&meta.finalizers).filter(|all| !all.is_empty());
        let path = "/metadata/finalizers";
        let patch = guarded(
            meta,
            [
                json!({"op": "test", "path": path, "value": current}),
                json!({"op": "add", "path": path, "value": next}),
            ],
        )?;
        self.update(
            meta,
            self.collection(&meta.key())
                .patch(&meta.name, &patch_params(), &patch),
        )
        .await?;
        if meta.is_deleting() && next.is_empty() {
            self.bury(meta);
        }
        Ok(())
    }

    /// Sets an annotation, if the object has not changed since `meta` was read.
    pub async fn annotate(&self, meta: &Meta, name: &str, value: &str) -> Result<(), Error> {
        let mut all = meta.annotations.clone();
        all.insert(name.into(), value.into());
        let version = meta.resource_version.to_string();
        let patch = guarded(
            meta,
            [
                json!({"op": "test", "path": "/metadata/resourceVersion", "value": version}),
                json!({"op": "add", "path": "/metadata/annotations", "value": all}),
            ],
        )?;
        self.update(
            meta,
            self.collection(&meta.key())
                .patch(&meta.name, &patch_params(), &patch),
        )
        .await
    }

    /// Deletes an object, if it has not changed since `meta` was read.
    pub async fn delete(&self, meta: &Meta) -> Result<(), Error> {
        let preconditions = Preconditions {
            uid: Some(meta.uid.to_string()),
            resource_version: Some(meta.resource_version.to_string()),
        };
        let request = self.collection(&meta.key()).delete(
            &meta.name,
            &DeleteParams::default().preconditions(preconditions),
        );
        match self.send(request).await {
            Ok(raw) if !meta.finalizers.is_empty() => self.absorb(&raw),
            Ok(_) | Err(Error::NotFound(_)) => self.bury(meta),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    async fn update(&self, meta: &Meta, request: Built) -> Result<(), Error> {
        let is_cached = || {
            self.get(&meta.key())
                .is_some_and(|it| it.meta().uid == meta.uid)
        };
        let was_cached = is_cached();
        match self.send(request).await {
            // A list has shown it to be gone, and no watch would say so again.
            Ok(raw) if was_cached && !is_cached() => {
                self.feed.note_reply(raw.version());
                Ok(())
            }
            Ok(raw) => {
                self.absorb(&raw);
                Ok(())
            }
            Err(error @ Error::NotFound(_)) => {
                self.bury(meta);
                Err(error)
            }
            Err(error) => Err(error),
        }
    }

    async fn send(&self, request: Built) -> Result<Raw, Error> {
        let mut request = request.map_err(|error| Error::Failed(error.to_string()))?;
        // By default the API server decodes a body strictly, for warnings that nobody here reads.
        // kube's `PostParams` cannot turn that off.
        if [Method::POST, Method::PUT, Method::PATCH].contains(request.method()) {
            let uri = Uri::try_from(format!("{}&fieldValidation=Ignore", request.uri()));
            *request.uri_mut() = uri.map_err(|error| Error::Failed(error.to_string()))?;
        }
        timed(self.client.request(request)).await
    }

    fn collection(&self, key: &ObjectKey) -> Request {
        Request::new(Raw::url_path(
            &self.resource,
            Some(&*key.namespace).filter(|namespace| !namespace.is_empty()),
        ))
    }

    fn complete(&self, key: &ObjectKey, mut object: Json) -> Vec<u8> {
        object["apiVersion"] = json!(self.resource.api_version);
        object["kind"] = json!(self.resource.kind);
        object["metadata"]["name"] = json!(key.name);
        object.to_string().into_bytes()
    }

    fn absorb(&self, raw: &Raw) {
        self.feed.note_reply(raw.version());
        match self.read(raw) {
            Some(object) => self.change(|cache| cache.replied(object)),
            None => self.change(|cache| cache.replied_irrelevant(&raw.key(), raw.version())),
        }
    }

    fn bury(&self, meta: &Meta) {
        self.change(|cache| cache.replied_removal(&meta.key(), &meta.uid));
    }
}

/// A JSON patch that fails on a later object of the same name.
fn guarded(meta: &Meta, operations: impl IntoIterator<Item = Json>) -> Result<Patch<()>, Error> {
    let same_object = json!({"op": "test", "path": "/metadata/uid", "value": meta.uid});
    let patch: json_patch::Patch =
        serde_json::from_value(std::iter::once(same_object).chain(operations).collect())
            .map_err(|error| Error::Failed(error.to_string()))?;
    Ok(Patch::Json(patch))
}

fn post_params() -> PostParams {
    PostParams {
        field_manager: Some(FIELD_MANAGER.into()),
        ..PostParams::default()
    }
}

fn patch_params() -> PatchParams {
    PatchParams::apply(FIELD_MANAGER)
}
