//! A client that reads the real cluster and writes to a copy of it in memory.
//!
//! The engine's own kinds are copied whole and answered from memory. Any other kind is read live,
//! with what the copy has laid over it. Watches stay silent, so a pass sees one state of the world.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, LazyLock};

use futures::stream::{self, Pending};
use http::{Method, Request, Response, StatusCode, header};
use http_body::Frame;
use http_body_util::{Either, StreamBody};
use k8s_openapi::ByteString;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::Client;
use kube::api::{DynamicObject, ListParams};
use kube::client::Body;
use kube::core::{ApiResource, GroupVersionKind, ObjectMeta, Resource, TypeMeta};
use kube::discovery::{self, Scope};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use zonewarden_rules::api_server::{NAME_LABEL, applied};
use zonewarden_rules::object::ObjectKey;

use super::objects::{Edit, Kind, Objects, Refusal};
use super::target::Target;
use crate::rest::collection;
use crate::store::{Error, timed};

const PAGE: u32 = 250;

type Silence = StreamBody<Pending<Result<Frame<<Body as http_body::Body>::Data>, Infallible>>>;
type Reply = Response<Either<Body, Silence>>;

#[derive(Clone)]
pub struct Replica {
    real: Client,
    objects: Arc<Mutex<Objects>>,
}

impl Replica {
    pub fn new(real: Client) -> Self {
        Self {
            real,
            objects: Arc::default(),
        }
    }

    pub fn client(&self) -> Client {
        let replica = self.clone();
        let service = tower::service_fn(move |request| replica.clone().answer(request));
        Client::new(service, self.real.default_namespace())
    }

    /// Copies these kinds. One whose CRD is missing has no objects, and `home` is taken to exist.
    pub async fn load(
        &self,
        kinds: impl Iterator<Item = (&ApiResource, Option<&str>)>,
        home: &str,
    ) -> Result<(), String> {
        for (resource, namespace) in kinds {
            let (api, kind) = (
                collection(&self.real, resource, namespace),
                kind_of(resource),
            );
            self.objects.lock().hold_all(&kind);
            let mut params = ListParams::default().limit(PAGE);
            loop {
                let page = match timed(api.list(&params)).await {
                    Ok(page) => page,
                    Err(Error::NotFound(_)) if params.continue_token.is_none() => break,
                    Err(error) => return Err(format!("cannot list {}: {error}", resource.plural)),
                };
                let mut objects = self.objects.lock();
                page.items
                    .iter()
                    .for_each(|it| objects.keep(&kind, json!(it)));
                params.continue_token = page.metadata.continue_.filter(|it| !it.is_empty());
                if params.continue_token.is_none() {
                    break;
                }
            }
        }
        self.label_namespace(home)
    }

    fn label_namespace(&self, name: &str) -> Result<(), String> {
        let namespace = Edit::Apply(json!({"metadata": {"labels": {NAME_LABEL: name}}}));
        let (kind, key) = (Kind::new("", "namespaces"), ObjectKey::global(name));
        let written = self.objects.lock().write(&kind, &key, namespace, false);
        written.map(drop).map_err(|refusal| refusal.message)
    }

    /// Applies a manifest to the copy, as `kubectl apply` would to the cluster.
    pub async fn put(&self, mut manifest: Json) -> Result<(), String> {
        let types = TypeMeta::deserialize(&manifest).map_err(|error| error.to_string())?;
        // The fields that are written into below must be maps.
        ObjectMeta::deserialize(&applied(None, manifest.clone())["metadata"])
            .map_err(|error| format!("the metadata of a {} is malformed: {error}", types.kind))?;
        let name = manifest["metadata"]["name"]
            .as_str()
            .unwrap_or("")
            .to_owned();
        let failed = |why: String| format!("cannot apply {} {name:?}: {why}", types.kind);
        let (resource, namespaced) = self.resolve(&types).await.map_err(failed)?;
        let namespace = manifest["metadata"]["namespace"].as_str();
        let namespace = namespaced.then(|| namespace.unwrap_or(self.real.default_namespace()));
        let key = ObjectKey::new(namespace.unwrap_or(""), &name);
        if !key.is_well_formed() {
            return Err(failed("no object can have this name or namespace".into()));
        }
        let path = format!("{}/{name}", DynamicObject::url_path(&resource, namespace));
        let kind = kind_of(&resource);
        if kind.is("", "secrets") {
            encode_string_data(&mut manifest);
        }
        let written = self.write(&kind, &key, &path, Edit::Manifest(manifest), false);
        written.await.map_err(|it| failed(it.message))?;
        if kind.is("", "namespaces") {
            self.label_namespace(&name)?;
        }
        Ok(())
    }

    /// Our own kinds are known without their CRDs.
    async fn resolve(&self, types: &TypeMeta) -> Result<(ApiResource, bool), String> {
        let gvk = GroupVersionKind::try_from(types).map_err(|error| error.to_string())?;
        static OWN: LazyLock<Vec<CustomResourceDefinition>> = LazyLock::new(zonewarden_crds::all);
        let mut own = OWN.iter().map(|crd| &crd.spec);
        if let Some(spec) = own.find(|it| it.group == gvk.group && it.names.kind == gvk.kind) {
            let resource = ApiResource::from_gvk_with_plural(&gvk, &spec.names.plural);
            return Ok((resource, spec.scope == "Namespaced"));
        }
        let found = timed(discovery::pinned_kind(&self.real, &gvk)).await;
        let (resource, about) = found.map_err(|error| error.to_string())?;
        Ok((resource, about.scope == Scope::Namespaced))
    }

    async fn answer(self, request: Request<Body>) -> kube::Result<Reply> {
        let (head, body) = request.into_parts();
        let query = head.uri.query().unwrap_or("").as_bytes();
        let query: HashMap<_, _> = url::form_urlencoded::parse(query).into_owned().collect();
        let live = async || {
            let response = self.get(head.uri.clone(), head.headers.clone()).await?;
            Ok(response.map(Either::Left))
        };
        let Some(Target {
            kind,
            key,
            is_status,
        }) = Target::parse(head.uri.path())
        else {
            return match head.method {
                Method::GET => live().await,
                _ => Ok(reply(Err(Refusal::unsupported(&head.uri)))),
            };
        };
        if head.method != Method::GET {
            let content_type = head.headers.get(header::CONTENT_TYPE);
            let content_type = content_type.and_then(|it| it.to_str().ok()).unwrap_or("");
            let body = body.collect_bytes().await?;
            return Ok(reply(match Edit::read(&head.method, content_type, &body) {
                Ok(Edit::Create(event)) if kind.plural == "events" => Ok(event.to_string()),
                Ok(edit) => {
                    let (key, path) = edit.address(key, head.uri.path());
                    self.write(&kind, &key, &path, edit, is_status).await
                }
                Err(refusal) => Err(refusal),
            }));
        } else if query.get("watch").is_some_and(|watch| watch == "true") {
            let silence = StreamBody::new(stream::pending());
            return Ok(Response::new(Either::Right(silence)));
        } else if !key.name.is_empty() {
            let known = self.objects.lock().get(&kind, &key);
            return match known {
                Some(found) => Ok(reply(found)),
                None => live().await,
            };
        }
        let (has_all, has_any) = self.objects.lock().coverage(&kind);
        let mut page = json!({"metadata": {"resourceVersion": "1"}});
        if !has_all {
            let response = self.get(head.uri.clone(), head.headers.clone()).await?;
            if !has_any || !response.status().is_success() {
                return Ok(response.map(Either::Left));
            }
            page = read_json(response).await?;
        }
        let selector = query.get("labelSelector").map_or("", String::as_str);
        let objects = self.objects.lock();
        Ok(reply(objects.list(&kind, &key.namespace, selector, page)))
    }

    /// The only way from the engine to the real cluster: whatever it was asked, it sends a GET.
    async fn get(&self, uri: http::Uri, headers: http::HeaderMap) -> kube::Result<Response<Body>> {
        let mut request = Request::new(Body::from(Vec::new()));
        (*request.uri_mut(), *request.headers_mut()) = (uri, headers);
        self.real.send(request).await
    }

    /// `path` is where the real cluster has the object, which is read first if the copy lacks it.
    async fn write(
        &self,
        kind: &Kind,
        key: &ObjectKey,
        path: &str,
        edit: Edit,
        is_status: bool,
    ) -> Result<String, Refusal> {
        if self.objects.lock().get(kind, key).is_none() {
            let uri = path.parse().map_err(Refusal::unsupported)?;
            let read = timed(async {
                let response = self.get(uri, http::HeaderMap::new()).await?;
                match response.status() {
                    StatusCode::NOT_FOUND => Ok((StatusCode::NOT_FOUND, Json::Null)),
                    code => Ok((code, read_json(response).await?)),
                }
            });
            let unavailable = |error| Refusal::new(StatusCode::BAD_GATEWAY, error);
            match read.await.map_err(unavailable)? {
                (StatusCode::OK, object) => self.objects.lock().keep(kind, object),
                (StatusCode::NOT_FOUND, _) => {}
                (code, status) => {
                    return Err(Refusal::new(code, status["message"].as_str().unwrap_or("")));
                }
            }
        }
        self.objects.lock().write(kind, key, edit, is_status)
    }
}

fn kind_of(resource: &ApiResource) -> Kind {
    Kind::new(&resource.group, &resource.plural)
}

async fn read_json(response: Response<Body>) -> kube::Result<Json> {
    let body = response.into_body().collect_bytes().await?;
    serde_json::from_slice(&body).map_err(kube::Error::SerdeError)
}

fn reply(result: Result<String, Refusal>) -> Reply {
    let (code, text) = match result {
        Ok(text) => (StatusCode::OK, text),
        Err(refusal) => (refusal.code, refusal.status().to_string()),
    };
    let mut response = Response::new(Either::Left(text.into_bytes().into()));
    *response.status_mut() = code;
    response
}

fn encode_string_data(secret: &mut Json) {
    let plain = secret
        .as_object_mut()
        .and_then(|it| it.remove("stringData"));
    for (key, value) in plain.iter().filter_map(Json::as_object).flatten() {
        if let Some(text) = value.as_str() {
            json_patch::merge(secret, &json!({"data": {key: ByteString(text.into())}}));
        }
    }
}
