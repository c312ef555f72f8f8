//! Sound objects that a test edits with a line of YAML. The Zone is `dns/main`, for example.com.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use zonewarden_rules::fault::{Fault, Findings};
use zonewarden_rules::holder::Wish;
use zonewarden_rules::ledger::{Entry, Holder, Order, Report, Slot};
use zonewarden_rules::name::Name;
use zonewarden_rules::object::{Labels, ObjectKey};
use zonewarden_rules::observed::{Abilities, Snapshot};
use zonewarden_rules::plan::{Item, Mode, Plan, Site, Stray, Surroundings};
use zonewarden_rules::provider::Provider;
use zonewarden_rules::record::{Data, Key, Value};
use zonewarden_rules::record_set;
use zonewarden_rules::registry::{self, Registry};
use zonewarden_rules::zone::Zone;
use zonewarden_rules::zone::view::{Inputs, View};

pub const NOW: &str = "2026-01-01T00:00:00Z";
pub const DELETING: &str = "deletionTimestamp: '2026-01-01T00:00:00Z'";

/// The rows of a table whose cells are separated by ` | `. A lone `-` is an empty cell.
pub fn rows<const N: usize>(table: &str) -> impl Iterator<Item = [&str; N]> {
    table.trim().lines().map(|line| {
        let cells = line.split(" | ").map(str::trim);
        let cells: Vec<_> = cells.map(|c| if c == "-" { "" } else { c }).collect();
        cells.try_into().expect(line)
    })
}

/// The inside of a YAML flow mapping.
pub fn yaml(fields: &str) -> Json {
    serde_saphyr::from_str(&format!("{{{}}}", fields.replace('\n', " "))).expect(fields)
}

pub fn typed<T: DeserializeOwned>(json: Json) -> T {
    serde_json::from_value(json).unwrap()
}

/// A JSON merge patch.
pub fn merge(mut base: Json, patch: Json) -> Json {
    let Json::Object(fields) = patch else {
        return patch;
    };
    if !base.is_object() {
        base = json!({});
    }
    for (name, value) in fields {
        base[&name] = merge(base[&name].take(), value);
        base.as_object_mut().unwrap().retain(|_, v| !v.is_null());
    }
    base
}

/// An object of namespace `dns`, with `spec` patched over a sound one.
pub fn object(kind: &str, spec: &str) -> Json {
    let sound = match kind {
        "ZoneClass" => "controllerName: acme.example/controller, identityRef: {name: key}",
        "Zone" => "domainName: example.com, zoneClassRef: {name: main}",
        _ => "zoneRef: {namespace: dns, name: main}, name: www, ttl: 60, type: A",
    };
    let mut base = yaml(&format!("provider: {{name: acme, version: v1}}, {sound}"));
    if kind == "RecordSet" && yaml(spec)["type"].is_null() {
        base["a"] = yaml("addresses: [192.0.2.1]");
    }
    let metadata = yaml("namespace: dns, name: main, generation: 1");
    json!({"metadata": metadata, "spec": merge(base, yaml(spec))})
}

pub fn with_metadata(object: Json, metadata: &str) -> Json {
    merge(object, json!({"metadata": yaml(metadata)}))
}

/// A Provider whose first version is the stored `v1`, and whose second, if given, is `v0`.
pub fn provider(versions: &[&str]) -> Provider {
    let bases = [
        "name: v1, served: true, storage: true",
        "name: v0, served: true",
    ];
    let versions = bases
        .iter()
        .zip(versions)
        .map(|(base, own)| merge(yaml(base), yaml(own)));
    let spec = json!({"display": {"name": "Acme"}, "versions": versions.collect::<Json>()});
    Provider::compile(
        typed(json!({"metadata": {"name": "acme"}, "spec": spec})),
        false,
    )
}

pub fn zone(spec: &str) -> Zone {
    Zone::new(typed(object("Zone", spec)), None)
}

pub fn view(zone: Json, class: Option<Json>) -> View {
    View::new(Inputs {
        zone: Arc::new(Zone::new(typed(zone), None)),
        provider: Some(Arc::new(provider(&[""]))),
        class: class.map(typed),
        namespace: Some(Arc::default()),
        unit: None,
    })
}

/// Each fault's reason and field.
pub fn faults(findings: &Findings) -> String {
    let brief = |fault: &Fault| format!("{} {}", fault.reason, fault.field);
    zonewarden_rules::list(findings.faults.iter().map(brief))
}

/// Judges a RecordSet in the Zone's own namespace.
pub fn judge(provider: &Provider, spec: &str) -> (Option<Wish>, Findings) {
    let (set, mut findings) = (typed(object("RecordSet", spec)), Findings::default());
    let (zone, labels) = (zone(""), Labels::new());
    let wish = record_set::check(&set, Some(provider), Some((&zone, &labels)), &mut findings);
    (wish, findings)
}

/// The order for `namespace/holder TYPE[/setIdentifier] [relative name]`, by default at `www`.
pub fn order(text: &str) -> Order {
    let words: Vec<_> = text.split(' ').collect();
    let (namespace, holder) = words[0].split_once('/').unwrap();
    let mut set = words[1].split('/');
    let kind = set.next().unwrap();
    let target = match kind {
        "A" => "192.0.2.1",
        "AAAA" => "2001:db8::1",
        _ => "target.example",
    };
    let (kind, name) = (kind.parse().unwrap(), words.get(2).unwrap_or(&"www"));
    let slot = Slot {
        zone: ObjectKey::new("dns", "main"),
        name: Name::from_dotted(name),
    };
    let key = Key {
        name: Name::from_dotted(&format!("{name}.example.com")),
        kind,
        set_id: set.next().map(Into::into),
    };
    let data = Data::new(Some(60), vec![Value::parse(kind, target).unwrap()], None);
    Order::new(
        slot,
        key,
        data,
        Holder::record_set(ObjectKey::new(namespace, holder)),
    )
}

pub fn entry(order: Order, report: Report) -> Arc<Entry> {
    let metadata = typed(json!({"name": order.object_name(), "generation": 1}));
    Arc::new(Entry {
        metadata,
        order,
        report: report.into(),
    })
}

/// A cluster with these entries and no others.
#[derive(Default)]
pub struct Around {
    pub entries: Vec<Arc<Entry>>,
    pub approves: bool,
}

impl Surroundings for Around {
    fn sharers(&self, order: &Order) -> Vec<Holder> {
        let key = ObjectKey::new("a", "twin");
        vec![Holder {
            key,
            ..order.holder.clone()
        }]
    }

    fn entries_at(&self, name: &Name) -> Vec<Arc<Entry>> {
        let mut entries = self.entries.clone();
        entries.retain(|entry| entry.order.key.name == *name);
        entries
    }

    fn resource(&self, holder: &Holder) -> Option<String> {
        registry::resource(holder, &holder.kind, true)
    }

    fn manages(&self, key: &Key) -> bool {
        ["A", "AAAA", "CNAME"].contains(&&*key.kind.to_string())
    }

    fn is_approved(&self, _: &Stray) -> bool {
        self.approves
    }
}

/// An open zone of example.com with no markers, in the scope `here`.
pub fn with_site<T>(snapshot: &Snapshot, act: impl FnOnce(Site<'_>) -> T) -> T {
    act(Site {
        provider: &provider(&[""]),
        abilities: Abilities::ALL,
        domain: &Name::from_dotted("example.com"),
        scope: &"here".into(),
        snapshot,
        registry: &Registry::default(),
        has_markers: false,
        adopts_matching: false,
        mode: Mode::Open,
        around: &Around::default(),
    })
}

/// Plans the entries of one name.
pub fn plan_of(site: Site<'_>, items: &[Item]) -> Plan {
    site.plan(&items[0].entry.order.slot.name, items)
}
