//! What each source object asks for, indexed by holder, by host, and by what it was worked out from.

use std::borrow::Borrow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use zonewarden_rules::ledger::Holder;
use zonewarden_rules::name::Name;
use zonewarden_rules::object::ObjectKey;
use zonewarden_rules::source::Publication;

/// How long a host that has lost a claim is kept for the next. Moving it between two objects, or
/// replacing an object, takes two requests.
const GRACE: Duration = Duration::from_secs(3);

/// Something that an evaluation looked at.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub enum Topic {
    Object(usize, ObjectKey),
    Group(usize, ObjectKey),
    All(usize),
    Namespace(Arc<str>),
}

/// A kind, and one of its objects.
pub type Subject = (usize, ObjectKey);

#[derive(Default)]
pub struct Registry {
    files: HashMap<ByHolder, File>,
    by_name: BTreeMap<Name, Vec<Arc<Publication>>>,
    readers: HashMap<Topic, HashSet<Subject>>,
    withdrawn: HashMap<Name, Instant>,
    /// Since when every kind that is served has been current, and evaluated.
    pub settled: Option<Instant>,
}

/// A publication as a key, which saves a copy of its holder.
struct ByHolder(Arc<Publication>);

impl Borrow<Holder> for ByHolder {
    fn borrow(&self) -> &Holder {
        &self.0.holder
    }
}

impl PartialEq for ByHolder {
    fn eq(&self, other: &Self) -> bool {
        self.0.holder == other.0.holder
    }
}

impl Eq for ByHolder {}

impl Hash for ByHolder {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.holder.hash(state);
    }
}

struct File {
    subject: Subject,
    topics: Box<[Topic]>,
    /// Hashes of the Events that it has had for this output.
    told: Vec<u64>,
}

impl Registry {
    pub fn get(&self, holder: &Holder) -> Option<Arc<Publication>> {
        self.files.get_key_value(holder).map(|(it, _)| it.0.clone())
    }

    /// Oldest first.
    pub fn naming(&self, name: &Name) -> Vec<Arc<Publication>> {
        self.by_name.get(name).cloned().unwrap_or_default()
    }

    pub fn names_below(&self, domain: &Name) -> Vec<Name> {
        let names = self.by_name.range(domain..).map(|(name, _)| name);
        names
            .take_while(|name| name.is_within(domain))
            .cloned()
            .collect()
    }

    /// The publications that `wanted` picks.
    pub fn filter(&self, wanted: impl Fn(&Publication) -> bool) -> Vec<Arc<Publication>> {
        self.files
            .keys()
            .map(|it| &it.0)
            .filter(|publication| wanted(publication))
            .cloned()
            .collect()
    }

    pub fn subjects(&self) -> Vec<Subject> {
        self.files
            .values()
            .map(|file| file.subject.clone())
            .collect()
    }

    pub fn readers(&self, topic: &Topic) -> Vec<Subject> {
        self.readers
            .get(topic)
            .into_iter()
            .flatten()
            .cloned()
            .collect()
    }

    /// Takes a holder out, and returns what it had asked for.
    pub fn remove(&mut self, holder: &Holder) -> Option<(Arc<Publication>, Vec<u64>)> {
        let (ByHolder(publication), file) = self.files.remove_entry(holder)?;
        for topic in file.topics {
            if self
                .readers
                .get_mut(&topic)
                .is_some_and(|readers| readers.remove(&file.subject) && readers.is_empty())
            {
                self.readers.remove(&topic);
            }
        }
        for name in publication.names() {
            let others = self.by_name.remove(name).unwrap_or_default();
            let others: Vec<_> = others
                .into_iter()
                .filter(|other| other.holder != *holder)
                .collect();
            self.by_name
                .extend((!others.is_empty()).then(|| (name.clone(), others)));
        }
        Some((publication, file.told))
    }

    /// The holder must have been taken out.
    pub fn insert(
        &mut self,
        publication: Arc<Publication>,
        subject: Subject,
        topics: Vec<Topic>,
        told: Vec<u64>,
    ) {
        for topic in &topics {
            self.readers
                .entry(topic.clone())
                .or_default()
                .insert(subject.clone());
        }
        for name in publication.names() {
            let others = self.by_name.entry(name.clone()).or_default();
            let place = others.partition_point(|other| {
                (&other.created, &other.holder) < (&publication.created, &publication.holder)
            });
            others.reserve_exact(1);
            others.insert(place, publication.clone());
        }
        self.files.insert(
            ByHolder(publication),
            File {
                subject,
                topics: topics.into(),
                told,
            },
        );
    }

    /// Whether this is news to the holder. It no longer is afterwards.
    pub fn is_news(&mut self, holder: &Holder, message: &str) -> bool {
        let mut hasher = DefaultHasher::new();
        message.hash(&mut hasher);
        let hash = hasher.finish();
        self.files
            .get_mut(holder)
            .filter(|file| !file.told.contains(&hash))
            .map(|file| file.told.push(hash))
            .is_some()
    }

    pub fn withdraw(&mut self, name: Name) {
        // Clearing out only when the map would grow keeps that cheap.
        if self.withdrawn.len() == self.withdrawn.capacity() {
            self.withdrawn.retain(|_, since| since.elapsed() < GRACE);
        }
        self.withdrawn.insert(name, Instant::now());
    }

    /// How much longer a host is kept for the next claim.
    pub fn grace(&self, name: &Name) -> Option<Duration> {
        // What was withdrawn before the sources settled, perhaps under another leader, is not known.
        let since = self.withdrawn.get(name).copied().max(self.settled)?;
        Some(GRACE.saturating_sub(since.elapsed())).filter(|left| !left.is_zero())
    }
}
