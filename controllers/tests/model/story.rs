//! What users and ill luck do: a few storms with a calm after each, and then everything is deleted.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::{Value as Json, json};
use tokio::time::{Instant, sleep};
use zonewarden_controllers::rehearsal::objects::Edit;
use zonewarden_crds::RecordType::{self, A, Cname, Txt};
use zonewarden_rig::{Manifest, Site, Zonewarden, ingress, namespace, object};
use zonewarden_rules::name::Name;
use zonewarden_rules::record::{Data, Key, Value};

use crate::books::{Claim, End, Record, clashes};
use crate::replica::{INTERVAL, Replica};
use crate::world::{Shared, Weather, World};

const TENANTS: [&str; 2] = ["red", "blue"];
const LABELS: [&str; 3] = ["x", "y", "z"];
/// Longer than the longest back-off.
const PATIENCE: Duration = Duration::from_secs(4000);

type Grants = BTreeSet<(&'static str, &'static str)>;

struct Story {
    world: Shared,
    site: Site,
    replicas: [Option<Replica>; 2],
    /// Tenants and labels: now, and at any time since the last calm.
    grants: Grants,
    recent_grants: Grants,
    is_picky: bool,
    /// Foreign records from before the start, which one claim each may ask for too.
    to_copy: Vec<(Key, Value)>,
    /// Names at which one of our records was deleted by hand. What appears there next is drift.
    robbed: BTreeSet<Name>,
    serial: u16,
}

pub async fn tell(world: Shared) -> Result<(), String> {
    let all = TENANTS
        .iter()
        .flat_map(|tenant| LABELS.map(|label| (*tenant, label)));
    let mut story = Story {
        world,
        site: Site::new(Zonewarden::NAMESPACE),
        replicas: [None, None],
        grants: all.clone().collect(),
        recent_grants: all.collect(),
        is_picky: false,
        to_copy: Vec::new(),
        robbed: BTreeSet::new(),
        serial: 0,
    };
    story.site.domain = "model.test".into();
    story.set_up();
    for _ in 0..3 {
        story.storm().await;
        story.calm().await?;
    }
    story.clear().await
}

impl Story {
    fn pick<T: Clone>(&self, among: &[T]) -> T {
        among[self.world.lock().rng.usize(..among.len())].clone()
    }

    fn one_in(&self, odds: u32) -> bool {
        self.world.lock().rng.u32(..odds) == 0
    }

    fn note(&self, what: impl std::fmt::Display) {
        self.world.lock().note(what);
    }

    fn set_up(&mut self) {
        let site = &self.site;
        let registry = self.one_in(2).then_some("txt");
        self.note(format!("registry: {registry:?}"));
        let annotations = json!({"annotations": {"dns.appthrust.io/registry": registry}});
        let crd = |plural| {
            let name = format!("{plural}.dns.appthrust.io");
            object(
                "apiextensions.k8s.io/v1",
                "CustomResourceDefinition",
                "",
                &name,
            )
        };
        let tenant = |name| namespace(name).with(json!({"metadata": {"labels": {"team": name}}}));
        let identity = "rfc2136.dns.appthrust.io/v1alpha1";
        let platform = [
            namespace(&site.namespace),
            object(identity, "RFC2136Identity", &site.namespace, "main").with_spec(json!({})),
            site.class(),
            site.zone().with(json!({"metadata": annotations})),
        ];
        let all = platform.into_iter().chain(TENANTS.map(tenant));
        for object in all.chain(["recordsets", "zones"].map(crd)) {
            assert!(
                self.world
                    .lock()
                    .api
                    .edit(&object, Edit::Create(object.clone()))
            );
        }
        self.store_grants();
        if self.one_in(2) {
            self.foreign_write();
            let world = self.world.lock();
            let foreign = world.books.zone.iter();
            self.to_copy = foreign
                .map(|(key, it)| (key.clone(), it.data.values()[0].clone()))
                .collect();
        }
        self.revive();
    }

    async fn storm(&mut self) {
        let weather = Weather {
            delay: self.pick(&[0, 5, 40, 300]),
            loss: self.pick(&[0, 3, 15]),
        };
        self.note(format!("{weather:?}"));
        self.world.lock().weather = weather;
        for _ in 0..self.pick(&[3, 15, 40]) {
            let roll = self.world.lock().rng.u32(..100);
            match roll {
                0..27 if self.is_crowded() => self.delete(),
                0..27 => self.create(),
                27..42 => self.edit(),
                42..60 => self.delete(),
                60..62 => self.force(),
                62..67 => self.toggle_grant(),
                67..76 => self.foreign_write(),
                76..79 => self.tamper(),
                79..81 => self.lose_entry(),
                81..84 => self.approve(),
                84..87 => self.change_flags(),
                87..95 => self.doom(),
                _ => self.mishap().await,
            }
            if self.one_in(3) {
                self.revive();
            }
            let pause = self.pick(&[0, 3, 10, 30, 100, 300, 1000, 4000, 4000, 16_000]);
            sleep(Duration::from_millis(pause)).await;
        }
    }

    /// Ends all faults, and waits until the books are in order and nothing is written.
    async fn calm(&mut self) -> Result<(), String> {
        self.note("calm");
        {
            let world = &mut *self.world.lock();
            (world.weather, world.doom) = (Weather::default(), None);
        }
        self.revive();
        let (start, mut before) = (Instant::now(), None);
        // The first wait sees out a Lease, and the longest pause after a failure.
        sleep(Duration::from_secs(30)).await;
        loop {
            {
                let World {
                    api, books, breach, ..
                } = &mut *self.world.lock();
                breach.clone().map_or(Ok(()), Err)?;
                let (ledger, writes) = (
                    api.all(&self.site.ledger()),
                    Some((api.writes, books.writes)),
                );
                let zone = api.get(&self.site.zone()).unwrap_or_default();
                let audit = books.audit(&zone, &api.all(&self.site.a("", "")), &ledger);
                let is_quiet = std::mem::replace(&mut before, writes) == writes;
                if audit.is_ok() && is_quiet {
                    books.close(&ledger);
                    self.recent_grants = self.grants.clone();
                    return Ok(());
                } else if start.elapsed() > PATIENCE {
                    return audit.and(Err("promise 9: the writes never stop".into()));
                }
            }
            sleep(INTERVAL + Duration::from_secs(6)).await;
        }
    }

    async fn clear(&mut self) -> Result<(), String> {
        while self.live_claim().is_some() {
            self.delete();
        }
        self.calm().await?;
        if self.held_token().is_some() {
            self.approve();
            self.calm().await?;
        }
        // An entry with no report may be part of a restore, and waits for its holder.
        let ledger = self.world.lock().api.all(&self.site.ledger());
        match ledger.iter().find(|entry| !entry["status"].is_null()) {
            Some(entry) => Err(format!("promise 4: an entry is left behind: {entry}")),
            None => Ok(()),
        }
    }

    fn fresh(&mut self, kind: RecordType) -> Value {
        self.serial += 1;
        let text = match (kind, self.serial) {
            (A, n) => format!("192.0.2.{n}"),
            (_, n) => format!("v{n}.example"),
        };
        Value::parse(kind, &text).unwrap()
    }

    fn any_key(&self, kinds: &[RecordType]) -> Key {
        Key {
            name: Name::from_dotted(&self.site.fqdn(self.pick(&LABELS))),
            kind: self.pick(kinds),
            set_id: None,
        }
    }

    fn touch(&self, name: &Name) {
        *self
            .world
            .lock()
            .books
            .touched
            .entry(name.clone())
            .or_default() += 1;
    }

    /// The part of an object that asks for a value.
    fn wish(object: &Json, value: &Value) -> Json {
        let text = value.to_string();
        match (object.text("/kind"), value) {
            ("Ingress", _) => {
                json!({"metadata": {"annotations": {"external-dns.kubernetes.io/target": text}}})
            }
            (_, Value::A(_)) => json!({"spec": {"a": {"addresses": [text]}}}),
            (_, Value::Name(_)) => json!({"spec": {"cname": {"target": text}}}),
            _ => json!({"spec": {"txt": {"values": [text]}}}),
        }
    }

    fn create(&mut self) {
        let (tenant, number) = (self.pick(&TENANTS), self.pick(&[1, 2, 3]));
        let is_ingress = self.one_in(2);
        let key = self.any_key(if is_ingress {
            &[A, A, A, Cname]
        } else {
            &[A, A, Cname, Txt]
        });
        let copied = self.to_copy.pop_if(|(foreign, _)| *foreign == key);
        let value = copied.map_or_else(|| self.fresh(key.kind), |(_, value)| value);
        let object = if is_ingress {
            ingress(
                tenant,
                &format!("ingress-{number}"),
                &[key.name.to_string()],
            )
            .with_spec(json!({"ingressClassName": self.pick(&["kept", "other"])}))
        } else {
            let policy = json!({"deletionPolicy": self.one_in(8).then_some("Retain")});
            let (name, label) = (format!("set-{number}"), key.name.labels().next().unwrap());
            let set = self
                .site
                .record(&name, label, &key.kind.to_string(), policy);
            set.with(json!({"metadata": {"namespace": tenant}}))
        };
        let manifest = object.with(Self::wish(&object, &value));
        if self.world.lock().api.edit(&object, Edit::Create(manifest)) {
            self.touch(&key.name);
            let claim = Claim {
                object,
                key,
                values: vec![value],
                end: None,
                is_served: false,
                may_publish: false,
                may_yield: false,
                was_hidden: false,
                is_approved: false,
            };
            self.note(describe("create", &claim));
            self.world.lock().books.claims.push(claim);
            self.reassess();
        }
    }

    /// With more claims than this, most only wait for a name.
    fn is_crowded(&self) -> bool {
        let claims = &self.world.lock().books.claims;
        claims.iter().filter(|claim| claim.end.is_none()).count() > 5
    }

    fn live_claim(&self) -> Option<usize> {
        let World { books, rng, .. } = &mut *self.world.lock();
        let live: Vec<_> = (0..books.claims.len())
            .filter(|at| books.claims[*at].end.is_none())
            .collect();
        rng.choice(live)
    }

    fn change(
        &self,
        index: usize,
        verb: &str,
        change: impl FnOnce(&mut Claim, &mut crate::api::State),
    ) -> Name {
        let world = &mut *self.world.lock();
        let claim = &mut world.books.claims[index];
        change(claim, &mut world.api);
        let (name, line) = (claim.key.name.clone(), describe(verb, claim));
        *world.books.touched.entry(name.clone()).or_default() += 1;
        world.note(line);
        name
    }

    fn edit(&mut self) {
        let Some(index) = self.live_claim() else {
            return;
        };
        let (kind, is_ingress) = {
            let claim = &self.world.lock().books.claims[index];
            (claim.key.kind, claim.is_ingress())
        };
        let kind = if is_ingress && self.one_in(3) {
            self.pick(&[A, Cname])
        } else {
            kind
        };
        let value = self.fresh(kind);
        self.change(index, "edit", |claim, api| {
            assert!(api.edit(
                &claim.object,
                Edit::Merge(Self::wish(&claim.object, &value))
            ));
            claim.may_yield |= claim.key.kind != kind;
            claim.key.kind = kind;
            claim.values.push(value);
        });
    }

    fn delete(&mut self) {
        let Some(index) = self.live_claim() else {
            return;
        };
        let mut is_retained = false;
        let name = self.change(index, "delete", |claim, api| {
            assert!(api.edit(&claim.object, Edit::Delete(Json::Null)));
            is_retained = claim.object["spec"]["deletionPolicy"] == "Retain";
            claim.end = Some(if is_retained { End::Left } else { End::Deleted });
        });
        self.world
            .lock()
            .books
            .loose
            .extend(is_retained.then_some(name));
    }

    /// A RecordSet goes without its finalizer.
    fn force(&mut self) {
        let is_set = |index: &usize| !self.world.lock().books.claims[*index].is_ingress();
        let Some(index) = self.live_claim().filter(is_set) else {
            return;
        };
        self.change(index, "force", |claim, api| {
            api.edit(
                &claim.object,
                Edit::Merge(json!({"metadata": {"finalizers": null}})),
            );
            assert!(api.edit(&claim.object, Edit::Delete(Json::Null)));
            (claim.end, claim.may_yield) = (Some(End::Left), true);
        });
    }

    fn toggle_grant(&mut self) {
        let grant = (self.pick(&TENANTS), self.pick(&LABELS));
        if !self.grants.remove(&grant) {
            self.grants.insert(grant);
            self.recent_grants.insert(grant);
        }
        self.note(format!("grant {grant:?}: {}", self.grants.contains(&grant)));
        self.touch(&Name::from_dotted(&self.site.fqdn(grant.1)));
        self.store_grants();
    }

    fn store_grants(&mut self) {
        let rule = |(tenant, label): &(&str, &str)| {
            json!({
                "namespaces": {"selector": {"matchLabels": {"team": tenant}}},
                "records": [{"name": {"pattern": label}, "types": ["A", "CNAME", "TXT"]}],
            })
        };
        let rules: Json = self.grants.iter().map(rule).collect();
        let patch = Edit::Merge(json!({"spec": {"allowedRecordSets": rules}}));
        assert!(self.world.lock().api.edit(&self.site.zone(), patch));
        self.reassess();
    }

    /// Brings the claims in the books up to date with the grants and the flags.
    fn reassess(&mut self) {
        for claim in &mut self.world.lock().books.claims {
            let wanted = (
                claim.object.namespace(),
                claim.key.name.labels().next().unwrap(),
            );
            let is_in = |grants: &Grants| grants.iter().any(|grant| *grant == wanted);
            let is_hidden = self.is_picky && claim.object["spec"]["ingressClassName"] == "other";
            claim.is_served = is_in(&self.grants) && !is_hidden;
            claim.may_publish |= is_in(&self.recent_grants);
            claim.may_yield |= !is_in(&self.grants);
            claim.was_hidden |= is_hidden;
        }
    }

    /// Someone else creates a record where there is room, or removes one of their own.
    fn foreign_write(&mut self) {
        let key = self.any_key(&[A, A, Cname, Txt]);
        let data = Data::new(Some(300), vec![self.fresh(key.kind)], None);
        self.touch(&key.name);
        let world = &mut *self.world.lock();
        let zone = &mut world.books.zone;
        let theirs = zone
            .iter()
            .find(|(other, record)| other.name == key.name && record.is_foreign);
        if let Some(key) = theirs.map(|(key, _)| key.clone()) {
            zone.remove(&key);
            world.note(format!("someone removes their {key}"));
        } else if !self.robbed.contains(&key.name) && !zone.keys().any(|other| clashes(&key, other))
        {
            let line = format!("someone creates {key} {data}");
            zone.insert(
                key,
                Record {
                    data,
                    is_foreign: true,
                },
            );
            world.note(line);
        }
    }

    /// Someone changes or removes a record of ours.
    fn tamper(&mut self) {
        let key = self.any_key(&[A, A, Cname, Txt]);
        let data = Data::new(Some(300), vec![self.fresh(key.kind)], None);
        let data = self.one_in(2).then_some(data);
        self.touch(&key.name);
        let world = &mut *self.world.lock();
        if world
            .books
            .zone
            .get(&key)
            .is_some_and(|record| !record.is_foreign)
        {
            world.note(format!("someone makes our {key} {data:?}"));
            world.books.loose.insert(key.name.clone());
            world.books.zone.remove(&key);
            match data {
                Some(data) => drop(world.books.zone.insert(
                    key,
                    Record {
                        data,
                        is_foreign: false,
                    },
                )),
                None => drop(self.robbed.insert(key.name)),
            }
        }
    }

    fn lose_entry(&mut self) {
        let world = &mut *self.world.lock();
        let Some(entry) = world.rng.choice(world.api.all(&self.site.ledger())) else {
            return;
        };
        let name = Name::from_dotted(entry.text("/spec/endpoint/dnsName"));
        world.note(format!("someone deletes the entry {}", entry.name()));
        assert!(world.api.edit(&entry, Edit::Delete(Json::Null)));
        for claim in world
            .books
            .claims
            .iter_mut()
            .filter(|claim| claim.key.name == name)
        {
            claim.may_yield = true;
        }
        world.books.loose.insert(name);
    }

    fn held_token(&self) -> Option<String> {
        let zone = self.world.lock().api.get(&self.site.zone())?;
        Some(zone["status"]["heldDeletions"]["token"].as_str()?.into())
    }

    fn approve(&mut self) {
        let Some(token) = self.held_token() else {
            return;
        };
        let world = &mut *self.world.lock();
        world.note("approve");
        let annotations = json!({"dns.appthrust.io/approve-deletions": token});
        let patch = Edit::Merge(json!({"metadata": {"annotations": annotations}}));
        assert!(world.api.edit(&self.site.zone(), patch));
        for claim in &mut world.books.claims {
            claim.is_approved |= claim.may_yield || claim.was_hidden;
        }
    }

    fn change_flags(&mut self) {
        self.is_picky ^= true;
        self.note(format!("restart, picky: {}", self.is_picky));
        self.replicas = [None, None];
        self.reassess();
        self.revive();
    }

    fn doom(&mut self) {
        let world = &mut *self.world.lock();
        world.doom = Some(world.rng.u32(..6));
    }

    async fn mishap(&mut self) {
        let (index, what) = (
            self.pick(&[0, 1]),
            self.pick(&["kill", "terminate", "cut", "lease"]),
        );
        self.note(format!("{what} {index}"));
        let place = &mut self.replicas[index];
        match (what, place.as_mut()) {
            ("cut", Some(replica)) => return replica.link.is_cut.store(true, Ordering::Relaxed),
            ("terminate", Some(replica)) => replica.terminate().await,
            ("lease", _) => {
                let lease = object(
                    "coordination.k8s.io/v1",
                    "Lease",
                    &self.site.namespace,
                    "zonewarden",
                );
                self.world.lock().api.edit(&lease, Edit::Delete(Json::Null));
            }
            _ => {}
        }
        *place = None;
        if what == "lease" {
            self.revive();
        }
    }

    /// Mends the links, and starts what is not running: in its old place, or as a new Pod.
    fn revive(&mut self) {
        for index in 0..self.replicas.len() {
            match &self.replicas[index] {
                Some(replica) if !replica.is_dead() => {
                    replica.link.is_cut.store(false, Ordering::Relaxed)
                }
                _ => {
                    let identity = format!("{index}{}", self.pick(&["a", "b"]));
                    self.note(format!("start {identity}"));
                    self.replicas[index] =
                        Some(Replica::start(&self.world, identity, self.is_picky));
                }
            }
        }
    }
}

fn describe(verb: &str, claim: &Claim) -> String {
    let (object, value) = (&claim.object, claim.values.last().unwrap());
    let remark = ["/spec/ingressClassName", "/spec/deletionPolicy"].map(|field| object.text(field));
    format!(
        "{verb} {}/{} {} {value} {}",
        object.namespace(),
        object.name(),
        claim.key,
        remark.concat()
    )
}
