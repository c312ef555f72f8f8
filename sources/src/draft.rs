//! Gathers what one object asks for, and turns it into an [`Output`].
//!
//! Every source goes through here, so the rules on keeping, filtering and limits are written once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use zonewarden_crds::RecordType;
use zonewarden_rules::list;
use zonewarden_rules::name::Name;
use zonewarden_rules::object::ObjectKey;
use zonewarden_rules::record::{Key, Value};
use zonewarden_rules::source::{Endpoint, Keep, Note, Output};

use crate::annotations::Annotations;
use crate::flags::{Flags, as_set};
use crate::note;
use crate::target::{self, Targets};

/// Names that one object may publish or keep.
const MAX_NAMES: usize = 2000;
/// Values in one RRset, as for a RecordSet.
const MAX_VALUES: usize = 1000;
/// Pairs of a host and a target in one object. Every host gets every target, so a small object
/// could otherwise ask for millions.
const MAX_PAIRS: usize = 20_000;
/// Bytes of provider settings, which every RRset of the object repeats.
const MAX_PROPERTIES: usize = 4096;
const MAX_SET_ID: usize = 128;
const MAX_NOTES: usize = 8;

/// What an RRset has besides its name, type and values.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Traits {
    pub ttl: Option<u32>,
    pub set_id: Option<Arc<str>>,
    pub properties: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draft {
    /// Given to each RRset as it is added.
    traits: Traits,
    zone: Option<ObjectKey>,
    /// Why nothing of the object may be published.
    veto: Option<Note>,
    /// Worth saying only if the object names a host.
    advice: Option<Note>,
    sets: BTreeMap<Key, Endpoint>,
    /// Hosts with no target so far, and why. A target from elsewhere in the object ends the wait.
    waiting: BTreeMap<Name, Arc<str>>,
    /// Names whose records stay, beside any that are published there.
    kept: BTreeSet<Name>,
    /// Names at which nothing is published, so that their records stay.
    frozen: BTreeSet<Name>,
    lost: bool,
    /// Counted with repeats, so that they bound the work as well as the result.
    hosts: usize,
    pairs: usize,
    notes: Vec<Note>,
}

impl Traits {
    pub fn check(&self) -> Result<(), Note> {
        let id = self.set_id.as_deref().unwrap_or_default();
        let size = |(name, value): &(String, String)| name.len() + value.len();
        if id.len() > MAX_SET_ID || id.contains(char::is_control) {
            let why = format!("must be at most {MAX_SET_ID} bytes, with no control characters");
            Err(target::refusal(
                "InvalidSetIdentifier",
                "set identifier",
                id,
                &why,
            ))
        } else if self.properties.iter().map(size).sum::<usize>() > MAX_PROPERTIES {
            let message =
                format!("The provider settings are over {MAX_PROPERTIES} bytes; shorten them");
            Err(note("LimitExceeded", message))
        } else {
            Ok(())
        }
    }
}

impl Draft {
    /// Starts with the Zone that the object names.
    pub fn new(annotations: &Annotations) -> Self {
        let zone = annotations.zone();
        Self {
            veto: zone.clone().err(),
            zone: zone.unwrap_or_default(),
            ..Self::default()
        }
    }

    pub fn with_ttl(mut self, annotations: &Annotations) -> Self {
        match annotations.ttl() {
            Ok(ttl) => self.traits.ttl = ttl,
            Err(why) => self.advice = Some(why),
        }
        self
    }

    /// Takes the set identifier and the provider annotations.
    pub fn with_routing(mut self, annotations: &Annotations) -> Self {
        let set_id = annotations.get("set-identifier");
        self.traits.set_id = set_id.filter(|id| !id.is_empty()).map(Arc::from);
        self.traits.properties = annotations.properties();
        if let Err(why) = self.traits.check() {
            self.traits = Traits::default();
            self.veto(why);
        }
        self
    }

    pub fn set_traits(&mut self, traits: Traits) {
        self.traits = traits;
    }

    /// Whether the object has given records, or tried to and failed.
    pub fn has_answer(&self) -> bool {
        self.lost || !self.sets.is_empty() || !self.frozen.is_empty()
    }

    /// Reads a host whose type will follow from its targets.
    pub fn host(&mut self, text: &str) -> Option<Name> {
        self.name(text, RecordType::Cname)
    }

    /// Reads a name. A bad one may be a typo for any name that the object had, so all stay.
    pub fn name(&mut self, text: &str, kind: RecordType) -> Option<Name> {
        self.hosts += 1;
        if self.is_full() {
            return None;
        }
        target::host(text, kind).map_err(|why| self.lose(why)).ok()
    }

    /// Points each host at the targets, or lets it wait because of `why`.
    pub fn point_all(&mut self, hosts: &[String], targets: &Targets, why: &str) {
        for host in hosts {
            if let Some(name) = self.host(host) {
                self.point(&name, targets, why);
            }
        }
    }

    pub fn point(&mut self, name: &Name, targets: &Targets, why: &str) {
        match &targets.0 {
            _ if self.is_full() => {}
            Err(fault) => self.freeze(name, fault.clone()),
            Ok(values) if values.is_empty() => self.wait(name, why),
            Ok(values) => {
                for value in values.iter().take(self.room()) {
                    self.add(name, target::kind_of(value), value.clone());
                }
            }
        }
    }

    pub fn add(&mut self, name: &Name, kind: RecordType, value: Value) {
        self.pairs += 1;
        if self.is_full() {
            return;
        }
        let key = Key {
            name: name.clone(),
            kind,
            set_id: self.traits.set_id.clone(),
        };
        let set = self.sets.entry(key).or_insert_with(|| Endpoint {
            name: name.clone(),
            kind,
            set_id: self.traits.set_id.clone(),
            ttl: self.traits.ttl,
            values: Vec::new(),
            properties: self.traits.properties.clone(),
        });
        set.values.push(value);
    }

    pub fn wait(&mut self, name: &Name, why: &str) {
        self.pairs += 1;
        self.waiting
            .entry(name.clone())
            .or_insert_with(|| why.into());
    }

    /// Lets a name's records stay, without stopping others at that name.
    pub fn keep(&mut self, name: &Name, why: Note) {
        self.kept.insert(name.clone());
        self.tell(why);
    }

    /// Leaves a name exactly as it is.
    pub fn freeze(&mut self, name: &Name, why: Note) {
        self.pairs += 1;
        self.frozen.insert(name.clone());
        self.tell(why);
    }

    /// Says that some of the object's hosts cannot be told.
    pub fn lose(&mut self, why: Note) {
        self.lost = true;
        self.tell(why);
    }

    /// Leaves every name of the object exactly as it is.
    pub fn veto(&mut self, why: Note) {
        self.veto.get_or_insert(why);
    }

    pub fn tell(&mut self, note: Note) {
        if self.notes.len() < MAX_NOTES && !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Whether the object is over a limit, so that adding more is pointless.
    fn is_full(&self) -> bool {
        self.hosts.max(self.pairs) > MAX_PAIRS
    }

    /// How many more values it takes to know that the object is over the limit.
    fn room(&self) -> usize {
        (MAX_PAIRS + 1).saturating_sub(self.pairs)
    }

    pub fn finish(mut self, flags: &Flags) -> Output {
        let named: BTreeSet<Name> = (self.sets.keys().map(|key| &key.name))
            .chain(self.waiting.keys())
            .chain(&self.kept)
            .chain(&self.frozen)
            .cloned()
            .collect();
        if self.is_full() || named.len() > MAX_NAMES {
            let message = format!(
                "The object asks for more than {MAX_NAMES} names or {MAX_PAIRS} pairs of a host \
                 and a target, so its records stay as they are; split it up"
            );
            return Output {
                keep: Keep::Everything,
                zone: self.zone,
                notes: vec![note("LimitExceeded", message)],
                ..Output::default()
            };
        }
        if !named.is_empty() {
            if let Some(why) = self.veto.take() {
                self.frozen = named;
                self.notes.insert(0, why);
            }
            self.notes.extend(self.advice.take());
        }
        self.explain_waiting();
        if flags.force_default_targets {
            self.force(&flags.default_targets);
        }
        self.filter(flags);
        self.check_sets();
        self.kept.append(&mut self.frozen);

        let mut endpoints: Vec<Endpoint> = self.sets.into_values().collect();
        endpoints.shrink_to_fit();
        for endpoint in &mut endpoints {
            endpoint.values.shrink_to_fit();
            endpoint.ttl = endpoint.ttl.or(flags.min_ttl);
        }
        Output {
            endpoints,
            keep: if self.lost {
                Keep::Everything
            } else {
                Keep::Names(self.kept.into_iter().collect())
            },
            zone: self.zone,
            notes: self.notes,
        }
    }

    fn explain_waiting(&mut self) {
        for key in self.sets.keys().filter(|key| target::points(key.kind)) {
            self.waiting.remove(&key.name);
        }
        // A frozen name has a note of its own.
        self.waiting.retain(|name, _| !self.frozen.contains(name));
        let mut by_cause: BTreeMap<Arc<str>, Vec<Name>> = BTreeMap::new();
        for (name, why) in std::mem::take(&mut self.waiting) {
            by_cause.entry(why).or_default().push(name);
        }
        for (why, names) in by_cause {
            let more = if names.len() > 3 { " and others" } else { "" };
            let hosts = list(names.iter().take(3));
            let message = format!("No target for {hosts}{more}: {why}. Existing records stay");
            self.tell(note("NoTargets", message));
            self.kept.extend(names);
        }
    }

    fn force(&mut self, targets: &[Value]) {
        let pointing = self.sets.extract_if(.., |key, _| target::points(key.kind));
        for (key, set) in pointing.collect::<Vec<_>>() {
            for target in targets {
                let kind = target::kind_of(target);
                let forced = self
                    .sets
                    .entry(Key {
                        kind,
                        ..key.clone()
                    })
                    .or_insert_with(|| Endpoint {
                        kind,
                        values: Vec::new(),
                        ..set.clone()
                    });
                forced.values.push(target.clone());
            }
        }
    }

    fn filter(&mut self, flags: &Flags) {
        self.sets.retain(|key, set| {
            if target::points(key.kind) {
                set.values.retain(|value| flags.takes_target(value));
            }
            as_set(&mut set.values);
            flags.manages(key.kind) && !set.values.is_empty()
        });
        // A CNAME stands alone (RFC 1034, section 3.6.2), and addresses need no second lookup.
        let addressed: Vec<Key> = (self.sets.keys())
            .filter(|key| matches!(key.kind, RecordType::A | RecordType::Aaaa))
            .cloned()
            .collect();
        for key in addressed {
            self.sets.remove(&Key {
                kind: RecordType::Cname,
                ..key
            });
        }
    }

    fn check_sets(&mut self) {
        let mut sets = std::mem::take(&mut self.sets);
        for set in sets.values_mut() {
            let name = &set.name;
            if set.kind == RecordType::Cname && set.values.len() > 1 {
                set.values.sort_by_cached_key(Value::to_string);
                let message = format!(
                    "{name} has {} host names as targets, and a CNAME takes one; using {}",
                    set.values.len(),
                    set.values[0]
                );
                set.values.truncate(1);
                self.tell(note("SeveralTargets", message));
            }
            if set.values.len() > MAX_VALUES {
                let count = set.values.len();
                let message = format!("{name} has {count} targets; the limit is {MAX_VALUES}");
                self.freeze(name, note("LimitExceeded", message));
            } else if set.kind == RecordType::Cname && set.values == [Value::Name(name.clone())] {
                let message = format!("{name} is its own target; point it elsewhere");
                self.freeze(name, note("InvalidTarget", message));
            } else if name.as_str().contains('_')
                // Only now is the type known, which decides where an underscore may stand.
                && let Err(why) = target::host(name.as_str(), set.kind)
            {
                self.frozen.insert(name.clone());
                self.lose(why);
            }
        }
        sets.retain(|key, _| !self.frozen.contains(&key.name));
        self.sets = sets;
    }
}
