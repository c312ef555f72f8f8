//! The cases, as scripts. All addresses and targets are from the ranges kept for documentation.

use strum::VariantArray;

use crate::record::{APEX, Kind, Record};

pub const CONFLICT: &str = "ProviderConflict";
pub const MISMATCH: &str = "ExternalResourceMismatch";
pub const NOT_FOUND: &str = "ExternalResourceNotFound";

const BATCH: usize = 50;

#[derive(Clone, Debug)]
pub enum Step {
    /// Creates or edits them all at once.
    Put(Vec<Record>),
    /// Waits for the other cases, then has the provider read afresh. Nothing may change.
    PlanAgain,
    /// Shows that the provider holds this and nothing else: disown, miss, reclaim.
    ReadBack(Record),
    /// Deletes them, and shows that their names are free.
    Delete(Vec<Record>),
    /// Lets the second wait as a rival, then deletes the first.
    Swap(Record, Record),
    /// Deletes the RecordSet under `Retain`, which makes the record foreign.
    Disown(Record),
    /// Takes a disowned record over again.
    Reclaim(Record),
    /// A claim without `adoption`, which must end in `ProviderConflict`.
    Collide(Record),
    /// A claim with `adoption`, which must end in this reason.
    Misadopt(Record, &'static str),
    /// Deletes a claim that was refused.
    Withdraw(Record),
}

impl Step {
    pub fn records(&self) -> Vec<&Record> {
        match self {
            Self::PlanAgain => Vec::new(),
            Self::Put(records) | Self::Delete(records) => records.iter().collect(),
            Self::Swap(old, new) => vec![old, new],
            Self::ReadBack(record)
            | Self::Disown(record)
            | Self::Reclaim(record)
            | Self::Collide(record)
            | Self::Misadopt(record, _)
            | Self::Withdraw(record) => vec![record],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Case {
    /// `group/name`.
    pub name: String,
    pub steps: Vec<Step>,
    /// Whether it has no meaning under `recordAdoption: Matching`.
    pub needs_explicit_adoption: bool,
}

impl Case {
    fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            steps: Vec::new(),
            needs_explicit_adoption: false,
        }
    }

    fn explicit(name: &str) -> Self {
        Self {
            needs_explicit_adoption: true,
            ..Self::new(name)
        }
    }

    /// The DNS label that its records lie under.
    pub fn slug(&self) -> String {
        self.name.replace('/', "-")
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.steps.iter().flat_map(Step::records)
    }

    pub fn is_selected_by(&self, filter: &str) -> bool {
        self.name == filter || self.name.split('/').next() == Some(filter)
    }

    fn then(mut self, steps: impl IntoIterator<Item = Step>) -> Self {
        self.steps.extend(steps);
        self
    }

    /// Planning comes before reading back, so that the controller cannot answer from its memory of
    /// its own write.
    fn verify(self, record: &Record) -> Self {
        self.then([Step::PlanAgain, Step::ReadBack(record.clone())])
    }

    fn put(self, record: &Record) -> Self {
        self.then([Step::Put(vec![record.clone()])]).verify(record)
    }

    fn delete(self, record: &Record) -> Self {
        self.then([Step::Delete(vec![record.clone()])])
    }

    fn with_foreign(self, record: &Record) -> Self {
        self.then([
            Step::Put(vec![record.clone()]),
            Step::Disown(record.clone()),
        ])
    }

    /// Ends a case whose claim was refused, by showing that the foreign record is as it was.
    fn spares(self, foreign: &Record, claim: Record) -> Self {
        self.then([
            Step::PlanAgain,
            Step::Withdraw(claim),
            Step::Reclaim(foreign.clone()),
        ])
        .delete(foreign)
    }
}

pub fn all() -> Vec<Case> {
    let lifecycles = Kind::VARIANTS.iter().map(|&kind| lifecycle(kind));
    let others = [names(), values(), texts(), changes(), ownership()];
    lifecycles.chain(others.into_iter().flatten()).collect()
}

fn round_trip(name: &str, record: Record) -> Case {
    Case::new(name).put(&record).delete(&record)
}

fn address() -> Record {
    Record::new(Kind::A, &["192.0.2.1"])
}

fn alias() -> Record {
    Record::new(Kind::Cname, &["one.example.net"])
}

fn text(value: &str) -> Record {
    Record::new(Kind::Txt, &[value])
}

/// Each edit keeps one value, drops one and adds one, where the type has several.
fn lifecycle(kind: Kind) -> Case {
    let [dropped, kept, added] = match kind {
        Kind::A => ["192.0.2.1", "192.0.2.2", "192.0.2.3"],
        Kind::Aaaa => ["2001:db8::1", "2001:db8::2", "2001:db8:1::3"],
        Kind::Caa => [
            r#"0 issue "one.example.net""#,
            r#"0 issue "two.example.net""#,
            r#"0 issuewild "three.example.net""#,
        ],
        Kind::Cname | Kind::Ns | Kind::Ptr => {
            ["one.example.net", "two.example.net", "three.example.net"]
        }
        Kind::Mx => [
            "10 one.example.net",
            "20 two.example.net",
            "30 one.example.net",
        ],
        Kind::Srv => [
            "0 5 5060 one.example.net",
            "10 0 5061 two.example.net",
            "0 7 5062 one.example.net",
        ],
        Kind::Txt => ["one", "two", "three"],
    };
    let count = if kind == Kind::Cname { 1 } else { 2 };
    let leaf = if kind == Kind::Srv { "_sip._tcp" } else { "" };
    let created = Record::new(kind, &[dropped, kept][..count]).at(leaf);
    let edited = created.holding(&[added, kept][..count]);
    let retimed = edited.retimed();
    Case::new(&format!("lifecycle/{kind}").to_lowercase())
        .put(&created)
        .put(&edited)
        .put(&retimed)
        .delete(&retimed)
}

/// Writes one spelling and reads back another.
fn respelled(name: &str, typed: Record, plain: Record) -> Case {
    Case::new(name)
        .then([Step::Put(vec![typed])])
        .verify(&plain)
        .delete(&plain)
}

fn names() -> Vec<Case> {
    let to = |leaf, target| alias().at(leaf).holding(&[target]);
    vec![
        round_trip("names/apex", text("zonewarden-conformance").at(APEX)),
        round_trip("names/wildcard", address().at("*")),
        round_trip("names/underscore-txt", text("v=DMARC1").at("_dmarc")),
        round_trip(
            "names/underscore-cname",
            to("key._domainkey", "_key.example.net"),
        ),
        round_trip("names/longest-label", address().at(&"x".repeat(63))),
        respelled(
            "names/upper-case",
            to("WWW", "One.EXAMPLE.net."),
            to("www", "one.example.net"),
        ),
        respelled(
            "names/idn",
            to("bücher", "café.example.net"),
            to("xn--bcher-kva", "xn--caf-dma.example.net"),
        ),
    ]
}

fn values() -> Vec<Case> {
    // Their order as text is not their order as numbers.
    let [a, b, c] = ["192.0.2.9", "192.0.2.100", "192.0.2.20"];
    let ordered = |values: [&str; 3]| address().holding(&values);
    let policy = [
        r#"0 issue "ca.example.net; account=1""#,
        r#"0 issuewild ";""#,
        r#"128 iodef "mailto:Security@example.net""#,
    ];
    vec![
        Case::new("values/order")
            .put(&ordered([a, b, c]))
            .then([Step::Put(vec![ordered([c, a, b])])])
            .verify(&ordered([b, c, a]))
            .delete(&ordered([b, c, a])),
        respelled(
            "values/ipv6-spelling",
            Record::new(Kind::Aaaa, &["2001:0DB8:0:0:0:0:0:000A"]),
            Record::new(Kind::Aaaa, &["2001:db8::a"]),
        ),
        round_trip("values/null-mx", Record::new(Kind::Mx, &["0 ."])),
        round_trip("values/caa", Record::new(Kind::Caa, &policy)),
    ]
}

fn texts() -> Vec<Case> {
    // No part repeats, so strings that are joined in the wrong order show.
    let long = |bytes: usize| -> String {
        let counting: String = (0..bytes).map(|n| format!("{n}-")).collect();
        counting[..bytes].to_owned()
    };
    // An encoder that escapes first and splits afterwards cuts one of these escapes in two.
    let straddling = format!(r#"{}\"\"{}"#, long(253), long(20));
    let several = ["v=spf1 -all", "Case", "case", &long(300)];
    let cases = [
        ("quotes", text(r#""quoted" and "half"#)),
        ("enclosing-quotes", text(r#""one" "two""#)),
        ("backslashes", text(r#"a\b \\ \065 \" end\"#)),
        ("semicolons", text("v=DKIM1; k=rsa;p=AB+/==;")),
        ("spaces", text(" before,  between and after ")),
        ("255-bytes", text(&long(255))),
        ("256-bytes", text(&long(256))),
        ("700-bytes", text(&long(700))),
        ("escape-at-split", text(&straddling)),
        ("several-values", Record::new(Kind::Txt, &several)),
    ];
    let case = |(name, record)| round_trip(&format!("txt/{name}"), record);
    cases.map(case).into()
}

fn changes() -> Vec<Case> {
    let swap = |name, old: Record, new: Record| {
        Case::new(name)
            .put(&old)
            .then([Step::Swap(old, new.clone())])
            .verify(&new)
            .delete(&new)
    };
    let (neighbour, edited) = (text("stays"), address().holding(&["192.0.2.2"]));
    let batch = |network: &str| -> Vec<Record> {
        let host = |n| Record::new(Kind::A, &[&format!("{network}.{n}")]).at(&format!("host{n}"));
        (1..=BATCH).map(host).collect()
    };
    let (created, moved) = (batch("192.0.2"), batch("198.51.100"));
    let sample = |records: &[Record]| {
        [0, BATCH / 2, BATCH - 1].map(|index| Step::ReadBack(records[index].clone()))
    };
    vec![
        swap("changes/a-to-cname", address(), alias()),
        swap("changes/cname-to-a", alias(), address()),
        Case::new("changes/two-types")
            .then([Step::Put(vec![address(), neighbour.clone()])])
            .verify(&address())
            .put(&edited)
            .delete(&edited)
            .verify(&neighbour)
            .delete(&neighbour),
        Case::new("changes/batch")
            .then([Step::Put(created.clone()), Step::PlanAgain])
            .then(sample(&created))
            .then([Step::Put(moved.clone()), Step::PlanAgain])
            .then(sample(&moved))
            .then([Step::Delete(moved)]),
    ]
}

fn ownership() -> Vec<Case> {
    let pair = address().holding(&["192.0.2.1", "192.0.2.2"]);
    let collide = |case: Case, claim: Record| {
        case.with_foreign(&pair)
            .then([Step::Collide(claim.clone())])
            .spares(&pair, claim)
    };
    let mismatch = |name, claim: Record| {
        Case::explicit(name)
            .with_foreign(&pair)
            .then([Step::Misadopt(claim.clone(), MISMATCH)])
            .spares(&pair, claim)
    };
    let elsewhere = address().holding(&["192.0.2.3"]);
    vec![
        collide(Case::new("foreign/other-values"), elsewhere.clone()),
        collide(Case::explicit("foreign/equal-values"), pair.clone()),
        collide(Case::new("foreign/other-type"), alias()),
        // The record once existed, so that its IDs are well formed for this provider.
        Case::explicit("adoption/not-found")
            .then([Step::Put(vec![pair.clone()])])
            .delete(&pair)
            .then([Step::Misadopt(pair.clone(), NOT_FOUND), Step::PlanAgain])
            .then([Step::Withdraw(pair.clone())]),
        mismatch("adoption/fewer-values", address()),
        mismatch("adoption/other-ttl", pair.retimed()),
        Case::new("adoption/success")
            .with_foreign(&pair)
            .then([Step::Reclaim(pair.clone()), Step::PlanAgain])
            .put(&elsewhere)
            .delete(&elsewhere),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_case_plans_again_and_is_in_the_manual() {
        let manual = include_str!("../../../docs/manual/conformance.md");
        for case in all() {
            let plans = |step| matches!(step, &Step::PlanAgain);
            assert!(case.steps.iter().any(plans), "{}", case.name);
            let (group, name) = case.name.split_once('/').unwrap();
            let row = format!("| `{group}` |");
            let row = manual.lines().find(|line| line.starts_with(&row));
            let listed = row.is_some_and(|row| row.contains(&format!("`{name}`")));
            assert!(listed, "{}", case.name);
        }
    }
}
