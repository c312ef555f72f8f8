//! Applies manifests to a stock of objects, with the verdicts of the API server and the webhook.
//!
//! What others refer to goes first, wherever it is in the input, because the controllers would hold
//! an object to a Zone that came after it. Within a round, only the RecordSets of one name depend
//! on each other, so the rest is judged in parallel.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use serde_json::Value as Json;
use zonewarden_crds::zone_class::FromNamespaces;
use zonewarden_crds::{LabelSelector, Reason};
use zonewarden_rules::admission::{self, Request, Source, Verdict, World};
use zonewarden_rules::api_server::{Kind, NAME_LABEL, applied};
use zonewarden_rules::fault::{Fault, Findings};
use zonewarden_rules::object::ObjectKey;

use super::stock::{MAX_RIVALS, Stock, Typed, View};
use super::{Manifest, Problem, Severity};

const FIRST: [&str; 4] = ["Namespace", "Provider", "ZoneClass", "Zone"];
/// What etcd stores unless it is told otherwise.
const MAX_OBJECT: usize = 3 << 19;

/// One manifest on its way through admission.
struct Case {
    index: usize,
    kind: &'static Kind,
    key: ObjectKey,
    /// What would be stored, if the API server lets it get as far as the webhook.
    text: Box<str>,
    typed: Typed,
    /// The webhook is not asked about an update that leaves the spec alone.
    is_reviewed: bool,
    findings: Findings,
    /// What the verdict needed and the input lacks: the field that leads there, and the object.
    gap: Option<(&'static str, String)>,
    early_denial: Option<String>,
}

pub fn run(manifests: &mut [Manifest], stock: &mut Stock) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut gaps = BTreeMap::<_, (usize, usize)>::new();
    for round in rounds(manifests, &mut problems) {
        let open = |(index, kind): (usize, _)| Case::open(index, kind, &manifests[index], stock);
        let mut cases: Vec<Case> = round.into_par_iter().map(open).collect();
        cases.par_sort_by(|a, b| a.typed.slot().cmp(&b.typed.slot()));
        let are_rivals =
            |a: &Case, b: &Case| a.typed.slot().is_some_and(|it| b.typed.slot() == Some(it));
        cases.par_chunk_by_mut(are_rivals).for_each(|cases| {
            let mut view = stock.view(cases[0].typed.slot());
            cases.iter_mut().for_each(|case| case.review(&mut view));
        });
        for case in cases {
            let (manifest, Findings { faults, warnings }) =
                (&mut manifests[case.index], case.findings);
            let error = |it: &Fault| manifest.problem(Severity::Error, &it.field, it.detail());
            problems.extend(faults.iter().map(error));
            let warning = |message| manifest.problem(Severity::Warning, "", message);
            problems.extend(warnings.into_iter().map(warning));
            if let Some(gap) = case.gap {
                let (first, count) = gaps.entry(gap).or_insert((case.index, 0));
                (*first, *count) = (case.index.min(*first), *count + 1);
            }
            manifest.is_refused = !faults.is_empty();
            manifest.early_denial = case.early_denial;
            if faults.is_empty() {
                stock.note_change(case.index, &case.key, &case.typed);
                stock.put(case.kind, case.key, case.text, case.typed);
            }
        }
    }
    problems.extend(gaps.into_iter().map(|((field, missing), (first, count))| {
        let others = match count - 1 {
            0 => String::new(),
            more => format!(" or for {more} more"),
        };
        let message = format!(
            "{missing} is not in the input, or has errors, so what depends on it is not checked \
             for this object{others}; add its manifest"
        );
        manifests[first].problem(Severity::Warning, field, message)
    }));
    problems
}

/// An object that comes again is an update of itself, in a later round.
fn rounds(manifests: &[Manifest], problems: &mut Vec<Problem>) -> Vec<Vec<(usize, &'static Kind)>> {
    let mut rounds = BTreeMap::<_, Vec<_>>::new();
    let mut seen = HashMap::with_capacity(manifests.len());
    for (index, manifest) in manifests.iter().enumerate() {
        let Some(kind) = manifest.kind else { continue };
        let (first, times) = seen
            .entry((&kind.name, &manifest.key))
            .or_insert((manifest, 0));
        if *times > 0 && !manifest.key.name.is_empty() {
            let message = format!(
                "is also at {}:{}, and is applied over that; keep one, or rename it",
                first.file,
                first.places.find("metadata.name").line
            );
            problems.push(manifest.problem(Severity::Warning, "metadata.name", message));
        }
        let rank = FIRST.iter().position(|name| *name == kind.name);
        let round = rounds.entry((rank.unwrap_or(FIRST.len()), *times));
        round.or_default().push((index, kind));
        *times += 1;
    }
    rounds.into_values().collect()
}

impl Case {
    /// The API server's part.
    fn open(index: usize, kind: &'static Kind, manifest: &Manifest, stock: &Stock) -> Self {
        let mut case = Self {
            index,
            kind,
            key: manifest.key.clone(),
            text: Box::default(),
            typed: Typed::Other,
            is_reviewed: false,
            findings: Findings::default(),
            gap: None,
            early_denial: None,
        };
        if manifest.json.len() > MAX_OBJECT {
            case.refuse(
                "",
                "is larger than the 1.5 MiB that a cluster stores; split it",
            );
        } else if let Err(error) = case.accept(manifest, stock) {
            case.refuse("spec", &error.to_string());
        }
        case
    }

    fn accept(&mut self, manifest: &Manifest, stock: &Stock) -> serde_json::Result<()> {
        let stored = stock.text(self.kind, &self.key);
        let stored: Option<Json> = stored.map(serde_json::from_str).transpose()?;
        let old_spec = stored.as_ref().map(|it| it["spec"].clone());
        let mut object = applied(stored, manifest.object()?);
        self.findings = self.kind.accept(&mut object);
        if !self.findings.is_clean() {
            return Ok(());
        }
        if stock.is_whole && self.kind.is_namespaced && stock.lacks(&self.namespace()) {
            let message = format!(
                "the namespace {} does not exist; create it",
                self.key.namespace
            );
            self.refuse("metadata.namespace", &message);
            return Ok(());
        }
        if let Some(Err(why)) = stock
            .adapter(self.kind)
            .map(|it| it.secret_ref(&object["spec"]))
        {
            let message = format!("a cluster takes this, but Zonewarden cannot use it: {why}");
            self.findings.warnings.push(message);
        }
        self.typed = Typed::read(self.kind, &object)?;
        self.text = serde_json::to_string(&object)?.into();
        self.is_reviewed = old_spec.as_ref() != Some(&object["spec"]);
        Ok(())
    }

    /// The webhook's part.
    fn review(&mut self, view: &mut View<'_>) {
        if !self.is_reviewed {
            return;
        }
        let verdict = match self.verdict(view) {
            Ok(verdict) => verdict,
            Err(error) => return self.refuse("spec", &error.to_string()),
        };
        self.findings.faults = verdict.findings.faults;
        self.findings.warnings.extend(verdict.findings.warnings);
        if !view.is_whole() {
            self.allow_for_gaps(&verdict.doubts, view);
        } else if self.findings.is_clean() && self.index < view.stock.last_change {
            view.place = Some(self.index);
            self.early_denial = self.denial(view);
            view.place = None;
        }
        if let Typed::RecordSet(_, set) = &self.typed
            && self.findings.is_clean()
            && view.rivals.len() < MAX_RIVALS
        {
            view.rivals.push(set.clone());
        }
    }

    fn verdict(&self, view: &View<'_>) -> serde_json::Result<Verdict> {
        let request = Request {
            kind: &self.kind.name,
            status: false,
            object: &self.text,
            old_object: view.stock.text(self.kind, &self.key),
        };
        admission::review(request, view)
    }

    fn denial(&self, view: &View<'_>) -> Option<String> {
        let namespace = &self.key.namespace;
        if self.kind.is_namespaced && view.known_namespace(namespace).is_none() {
            return Some(format!("the namespace {namespace} does not exist"));
        }
        Some(self.verdict(view).ok()?.findings.refusal()?.message)
    }

    /// What is not in the input may well be in the cluster, so it is no reason to refuse. Only an
    /// unknown Provider is, since without one next to nothing could be checked.
    fn allow_for_gaps(&mut self, doubts: &[Source], view: &View<'_>) {
        for source in doubts.iter().filter(|it| view.stock.lacks(it)) {
            match source {
                Source::Zone(key) => self.gap = Some(("spec.zoneRef", format!("Zone {key}"))),
                Source::Class(key) => {
                    self.gap = Some(("spec.zoneClassRef", format!("ZoneClass {key}")));
                }
                Source::Provider(_) => {
                    let mut faults = self.findings.faults.iter_mut();
                    if let Some(fault) = faults.find(|it| it.reason == Reason::InvalidProvider) {
                        fault.message = "no such Provider is built in, and no valid one is in the \
                            input; correct the name, or add the Provider's manifest"
                            .into();
                    }
                }
                Source::Namespace(_) => {}
            }
        }
        if view.stock.lacks(&self.namespace()) && self.depends_on_labels(view) == Some(true) {
            let is_certain = |it: &Fault| {
                !it.is_forbidden() || ["spec.domainName", "spec.adoption"].contains(&&*it.field)
            };
            self.findings.faults.retain(is_certain);
            let missing = format!("Namespace {}", self.key.namespace);
            self.gap = Some(("metadata.namespace", missing));
        }
    }

    /// Whether the object's right to its Zone or class rests on more than its namespace's name.
    fn depends_on_labels(&self, view: &View<'_>) -> Option<bool> {
        let reads_labels = |selector: &LabelSelector| {
            let keys = selector.match_labels.iter().flat_map(BTreeMap::keys);
            let more = selector
                .match_expressions
                .iter()
                .flatten()
                .map(|it| &it.key);
            keys.chain(more).any(|key| key != NAME_LABEL)
        };
        match &self.typed {
            Typed::RecordSet(slot, _) if slot.zone.namespace != self.key.namespace => {
                let zone = view.zone(&slot.zone)?;
                let mut grants = zone.spec.allowed_record_sets.iter();
                Some(grants.any(|grant| reads_labels(&grant.namespaces.selector)))
            }
            Typed::Zone(zone) => {
                let class = view.class(&zone.class_key())?;
                let allowed = &class.spec.allowed_zones.namespaces;
                Some(
                    allowed.from == FromNamespaces::Selector
                        && reads_labels(allowed.selector.as_ref()?),
                )
            }
            _ => None,
        }
    }

    fn namespace(&self) -> Source {
        Source::Namespace(ObjectKey::global(&self.key.namespace))
    }

    fn refuse(&mut self, field: &str, message: &str) {
        let fault = Fault::missing(Reason::InvalidSpec, field, message);
        self.findings.add(fault);
    }
}
