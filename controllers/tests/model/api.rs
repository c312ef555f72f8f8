//! An API server in memory: a dry run's objects, with watches that lag, break and expire.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::atomic::Ordering;

use futures::stream::{self, BoxStream, StreamExt};
use http::{Method, Request, Response, StatusCode, header};
use http_body::Frame;
use http_body_util::{Either, StreamBody};
use kube::Client;
use kube::client::Body;
use serde_json::{Value as Json, json};
use tokio::sync::watch;
use zonewarden_controllers::rehearsal::objects::{Edit, Kind, Objects, Refusal};
use zonewarden_controllers::rehearsal::target::Target;
use zonewarden_rig::Manifest;
use zonewarden_rules::object::ObjectKey;

use crate::world::{Link, World};

type Chunk = Result<Frame<<Body as http_body::Body>::Data>, Infallible>;
type Reply = Response<Either<Body, StreamBody<BoxStream<'static, Chunk>>>>;

#[derive(Default)]
pub struct State {
    objects: Objects,
    /// Each kind's events, with their versions.
    logs: HashMap<Kind, watch::Sender<Vec<(u64, String)>>>,
    version: u64,
    /// By the controllers, apart from the Lease and Events.
    pub writes: usize,
}

fn address(object: &Json) -> (Kind, ObjectKey) {
    let group = object.text("/apiVersion").rsplit_once('/').unzip().0;
    let plural = match object.text("/kind").to_lowercase() {
        kind if kind.ends_with('s') => kind + "es",
        kind => kind.replace("identity", "identitie") + "s",
    };
    let key = ObjectKey::new(object.namespace(), object.name());
    (Kind::new(group.unwrap_or(""), &plural), key)
}

impl State {
    /// A user's request, which nothing disturbs. Says whether it was carried out.
    pub fn edit(&mut self, object: &Json, edit: Edit) -> bool {
        let (kind, key) = address(object);
        self.write(&kind, &key, edit, false).is_ok()
    }

    pub fn get(&self, object: &Json) -> Option<Json> {
        let (kind, key) = address(object);
        serde_json::from_str(&self.objects.get(&kind, &key)?.ok()?).ok()
    }

    /// The objects of a kind, in all namespaces.
    pub fn all(&self, like: &Json) -> Vec<Json> {
        let list = self
            .objects
            .list(&address(like).0, "", "", json!({}))
            .unwrap();
        let mut list: Json = serde_json::from_str(&list).unwrap();
        serde_json::from_value(list["items"].take()).unwrap()
    }

    fn write(
        &mut self,
        kind: &Kind,
        key: &ObjectKey,
        edit: Edit,
        is_status: bool,
    ) -> Result<String, Refusal> {
        let exists = |objects: &Objects| matches!(objects.get(kind, key), Some(Ok(_)));
        let existed = exists(&self.objects);
        let text = self.objects.write(kind, key, edit, is_status)?;
        let (_, version) = text.split_once(r#""resourceVersion":""#).unwrap();
        let version = version.split('"').next().unwrap().parse().unwrap();
        if version > self.version {
            self.version = version;
            let what = match (existed, exists(&self.objects)) {
                (_, false) => "DELETED",
                (false, _) => "ADDED",
                _ => "MODIFIED",
            };
            let event = format!("{{\"type\":\"{what}\",\"object\":{text}}}\n");
            let log = self.logs.entry(kind.clone()).or_default();
            log.send_modify(|log| log.push((version, event)));
        }
        Ok(text)
    }

    fn read(&mut self, Target { kind, key, .. }: &Target) -> Result<String, Refusal> {
        self.objects.hold_all(kind);
        if !key.name.is_empty() {
            return self.objects.get(kind, key).unwrap();
        }
        let page = json!({"metadata": {"resourceVersion": self.version.to_string()}});
        self.objects.list(kind, &key.namespace, "", page)
    }
}

pub fn client(link: Link) -> Client {
    let service = tower::service_fn(move |request| answer(link.clone(), request));
    Client::new(service, "default")
}

async fn answer(link: Link, request: Request<Body>) -> kube::Result<Reply> {
    let (head, body) = request.into_parts();
    let body = body.collect_bytes().await?;
    let query = url::form_urlencoded::parse(head.uri.query().unwrap_or("").as_bytes());
    let query: HashMap<_, _> = query.collect();
    let down = || Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "lost"));
    let result = match Target::parse(head.uri.path()) {
        _ if link.is_cut.load(Ordering::Relaxed) => {
            link.delay().await;
            down()
        }
        None => Ok(discovery()),
        Some(target) if target.kind.plural == "events" => Ok(String::from_utf8_lossy(&body).into()),
        Some(target) if query.contains_key("watch") => {
            link.delay().await;
            return Ok(follow(
                link,
                target.kind,
                query["resourceVersion"].parse().unwrap(),
            ));
        }
        Some(target) if head.method == Method::GET => {
            let read = link.call(false, |world| world.api.read(&target));
            read.await.unwrap_or_else(|_| down())
        }
        Some(target) => {
            let content_type = head.headers[header::CONTENT_TYPE].to_str().unwrap();
            let edit = Edit::read(&head.method, content_type, &body).unwrap();
            let counts = target.kind.plural != "leases";
            let write = link.call(counts, |world| write(world, target, edit, counts));
            write.await.unwrap_or_else(|_| down())
        }
    };
    let (code, text) = match result {
        Ok(text) => (StatusCode::OK, text),
        Err(refusal) => (refusal.code, refusal.status().to_string()),
    };
    let mut response = Response::new(Either::Left(text.into_bytes().into()));
    *response.status_mut() = code;
    Ok(response)
}

fn write(world: &mut World, target: Target, edit: Edit, counts: bool) -> Result<String, Refusal> {
    let verb = if matches!(edit, Edit::Delete(_)) {
        "removed"
    } else {
        "is"
    };
    let (key, _) = edit.address(target.key, "");
    let text = world
        .api
        .write(&target.kind, &key, edit, target.is_status)?;
    world.api.writes += usize::from(counts);
    if target.kind.plural == "dnsrecords" {
        let entry = serde_json::from_str(&text).unwrap();
        world.note(format!("    entry {verb} {}", summary(&entry)));
    }
    Ok(text)
}

fn summary(entry: &Json) -> String {
    let endpoint = &entry["spec"]["endpoint"];
    let order = [
        "/dnsName",
        "/recordType",
        "/labels/resource",
        "/labels/order",
        "/labels/replaces",
    ];
    let order = order.map(|field| endpoint.text(field));
    let held = entry.text("/metadata/labels/dns.appthrust.io~1held");
    let conditions = entry["status"]["conditions"]
        .as_array()
        .into_iter()
        .flatten();
    let reasons: Vec<_> = conditions.map(|it| it.text("/reason")).collect();
    format!(
        "{} {} held={held} {reasons:?}",
        order.join(" "),
        endpoint["targets"]
    )
}

fn discovery() -> String {
    let ingresses = json!({
        "name": "ingresses", "singularName": "ingress", "kind": "Ingress", "namespaced": true, "verbs": [],
    });
    json!({"groupVersion": "networking.k8s.io/v1", "resources": [ingresses]}).to_string()
}

fn follow(link: Link, kind: Kind, from: u64) -> Reply {
    let log = link
        .world
        .lock()
        .api
        .logs
        .entry(kind)
        .or_default()
        .subscribe();
    let events = stream::unfold((link, log, from), async |(link, mut log, seen)| {
        let next = |log: &Vec<(u64, String)>| log.partition_point(|(version, _)| *version <= seen);
        let (version, mut event) = {
            let log = log.wait_for(|log| next(log) < log.len()).await.ok()?;
            log[next(&log)].clone()
        };
        link.delay().await;
        if link.is_cut.load(Ordering::Relaxed) || link.is_unlucky() {
            return None;
        } else if link.is_unlucky() {
            let expired = Refusal::new(StatusCode::GONE, "compacted").status();
            event = format!("{}\n", json!({"type": "ERROR", "object": expired}));
        }
        Some((Ok(Frame::data(event.into())), (link, log, version)))
    });
    Response::new(Either::Right(StreamBody::new(events.boxed())))
}
