//! The course of one run: a few storms with a calm after each, and then everything is deleted.

mod luck;
mod users;

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::json;
use tokio::time::{Instant, sleep};
use zonewarden_controllers::rehearsal::objects::Edit;
use zonewarden_crds::RecordType::{self, A};
use zonewarden_rig::{Manifest, Site, Zonewarden, namespace, object};
use zonewarden_rules::name::Name;
use zonewarden_rules::record::{Key, Value};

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
}
