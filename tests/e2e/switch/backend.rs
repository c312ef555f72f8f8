//! One zone on BIND or on an imitation of Route 53, seen the same way.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use zonewarden_rig::route53::{FakeRoute53, record_set, values};
use zonewarden_rig::{Bind, Manifest, Moto, eventually};

use super::DOMAIN;

/// The load balancers that Route 53 gets aliases for, and their hosted zone.
pub const BALANCERS: &str = "eu-west-1.elb.amazonaws.com";
const BALANCERS_ZONE: &str = "Z32O12XQLNTSW2";

pub enum Backend {
    Bind(Bind),
    Fake(FakeRoute53, String),
    Moto(Moto, String),
}

/// An RRset, in ExternalDNS's terms.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct Set {
    /// Relative, or `@`.
    pub name: String,
    pub kind: String,
    /// Its identifier and its weight.
    pub weighted: Option<(String, String)>,
    pub targets: Vec<String>,
    pub ttl: Option<u32>,
}

impl Set {
    pub fn new(name: &str, kind: &str, targets: &[&str]) -> Self {
        let targets = targets.iter().map(|&target| target.into()).collect();
        Self {
            name: name.into(),
            kind: kind.into(),
            weighted: None,
            targets,
            ttl: None,
        }
    }

    /// This set's marker under its default name.
    pub fn marker(&self, owner: &str, resource: &str) -> Self {
        let text = format!(
            "heritage=external-dns,external-dns/owner={owner},external-dns/resource={resource}"
        );
        let name = format!("{}-{}", self.kind.to_lowercase(), self.name);
        Self {
            weighted: self.weighted.clone(),
            ..Self::new(&name, "TXT", &[&text])
        }
    }

    pub fn host(&self) -> String {
        format!("{}.{DOMAIN}", self.name)
            .trim_start_matches("@.")
            .into()
    }

    pub fn is_alias(&self) -> bool {
        self.kind != "CNAME" && self.targets[0].ends_with(BALANCERS)
    }

    fn spelled(&self) -> impl Iterator<Item = String> {
        self.targets.iter().map(|target| match &*self.kind {
            "TXT" => format!("\"{target}\""),
            _ => target.clone(),
        })
    }

    fn listed(host: &str, kind: &str, ttl: Option<u32>, target: &str) -> Self {
        let host = host.replace("\\052", "*");
        let name = host
            .trim_end_matches('.')
            .strip_suffix(&format!(".{DOMAIN}"))
            .unwrap_or("@");
        let target = target.replace("\" \"", "");
        Self {
            ttl,
            ..Self::new(
                name,
                kind,
                &[target.trim_end_matches('.').trim_matches('"')],
            )
        }
    }
}

impl Backend {
    pub async fn bind() -> Result<Self> {
        Bind::start(&[DOMAIN]).await.map(Self::Bind)
    }

    pub fn fake() -> Result<Self> {
        let fake = FakeRoute53::start()?;
        let zone = fake.home().create_zone(DOMAIN);
        Ok(Self::Fake(fake, zone))
    }

    pub async fn moto() -> Result<Self> {
        let moto = Moto::start().await?;
        let zone = moto.create_zone(DOMAIN).await?;
        Ok(Self::Moto(moto, zone))
    }

    pub fn is_aws(&self) -> bool {
        !matches!(self, Self::Bind(_))
    }

    pub fn flags(&self) -> Vec<String> {
        let mut flags = vec![format!("--domain-filter={DOMAIN}")];
        flags.extend(match self {
            Self::Bind(bind) => vec![
                "--provider=rfc2136".into(),
                format!("--rfc2136-host={}", bind.address().ip()),
                format!("--rfc2136-port={}", bind.address().port()),
                format!("--rfc2136-zone={DOMAIN}"),
                format!("--rfc2136-tsig-keyname={}", bind.key().name),
                format!("--rfc2136-tsig-secret={}", bind.key().secret),
                format!("--rfc2136-tsig-secret-alg={}", bind.key().algorithm),
                "--rfc2136-tsig-axfr".into(),
            ],
            _ => vec!["--provider=aws".into()],
        });
        flags
    }

    pub fn env(&self) -> Vec<(String, String)> {
        let url = match self {
            Self::Bind(_) => return Vec::new(),
            Self::Fake(fake, _) => fake.url(),
            Self::Moto(moto, _) => moto.url(),
        };
        vec![
            ("AWS_ENDPOINT_URL".into(), url),
            ("AWS_REGION".into(), "eu-west-1".into()),
        ]
    }

    /// Rises with every request to change the zone.
    pub fn writes(&self) -> usize {
        match self {
            Self::Bind(bind) => bind.changes_logged(),
            Self::Fake(fake, _) => fake.home().count("ChangeResourceRecordSets"),
            Self::Moto(moto, _) => moto.writes_logged(),
        }
    }

    /// Creates sets, with the TTL that ExternalDNS gives where none is set.
    pub async fn add(&self, sets: &[Set]) -> Result<()> {
        let in_aws_terms = |set: &Set| {
            let mut body = record_set(
                &set.host(),
                &set.kind,
                set.ttl.unwrap_or(300),
                &Vec::from_iter(set.spelled()),
            );
            if set.is_alias() {
                let alias = json!({"DNSName": set.targets[0], "HostedZoneId": BALANCERS_ZONE, "EvaluateTargetHealth": true});
                body =
                    body.with(json!({"TTL": null, "ResourceRecords": null, "AliasTarget": alias}));
            }
            let (id, weight) = set.weighted.clone().unzip();
            let weight = weight.and_then(|weight| weight.parse::<u8>().ok());
            body.with(json!({"SetIdentifier": id, "Weight": weight}))
        };
        for set in sets {
            match self {
                Self::Bind(bind) => {
                    let line = |value| {
                        format!(
                            "add {} {} {} {value}\n",
                            set.host(),
                            set.ttl.unwrap_or(0),
                            set.kind
                        )
                    };
                    bind.update(DOMAIN, &String::from_iter(set.spelled().map(line)))
                        .await?;
                }
                Self::Fake(fake, zone) => fake.home().put(zone, &in_aws_terms(set))?,
                Self::Moto(moto, zone) => moto.change(zone, "CREATE", &in_aws_terms(set)).await?,
            }
        }
        Ok(())
    }

    /// Every value in the zone as a set of its own, without the SOA and the name servers.
    pub async fn dump(&self) -> Result<BTreeSet<Set>> {
        let from_aws = |sets: Vec<Value>| -> BTreeSet<Set> {
            let mut found = BTreeSet::new();
            for set in &sets {
                let text = |field: &str| {
                    set.get(field)
                        .map(|value| value.to_string().replace('"', ""))
                };
                let alias = set["AliasTarget"]["DNSName"].as_str();
                let ttl = text("TTL").and_then(|ttl| ttl.parse().ok());
                found.extend(values(set).into_iter().chain(alias).map(|target| Set {
                    weighted: text("SetIdentifier").zip(text("Weight")),
                    ..Set::listed(set.text("/Name"), set.text("/Type"), ttl, target)
                }));
            }
            found
        };
        let mut all = match self {
            Self::Bind(bind) => {
                let lines = bind.dump(DOMAIN).await?.into_iter();
                lines
                    .map(|line| {
                        Set::listed(&line.name, &line.record_type, Some(line.ttl), &line.data)
                    })
                    .collect()
            }
            Self::Fake(fake, zone) => from_aws(fake.home().sets(zone)?),
            Self::Moto(moto, zone) => from_aws(moto.sets(zone).await?),
        };
        all.retain(|set| set.kind != "SOA" && set.kind != "NS");
        Ok(all)
    }

    /// Waits until the zone has exactly these sets. A TTL counts where one is given.
    pub async fn will_hold(&self, sets: &[Set]) -> Result<()> {
        let values = |set: &Set| -> Vec<Set> {
            set.targets
                .iter()
                .map(|target| Set {
                    targets: vec![target.clone()],
                    ..set.clone()
                })
                .collect()
        };
        let wanted: BTreeSet<Set> = sets.iter().flat_map(values).collect();
        eventually("the zone's contents", async || {
            let as_wanted = |set: Set| {
                if wanted.contains(&set) {
                    set
                } else {
                    Set { ttl: None, ..set }
                }
            };
            let found: BTreeSet<Set> = self.dump().await?.into_iter().map(as_wanted).collect();
            let (missing, extra) = (&wanted - &found, &found - &wanted);
            ensure!(
                missing.is_empty() && extra.is_empty(),
                "missing: {missing:?}\nextra: {extra:?}"
            );
            Ok(())
        })
        .await
    }
}
