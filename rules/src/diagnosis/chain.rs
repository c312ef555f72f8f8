//! One name, from its claims to the provider, and the first thing that is wrong on the way.

use serde::Serialize;
use zonewarden_crds::reason::ACCEPTED;

use super::records::{claim_link, claimant, ledger_link, provider_link, set_links};
use super::search::Found;
use super::{Event, Health, Link, Platform, Search, Sight, Stage, Via, advice};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Chain {
    pub name: String,
    pub healthy: bool,
    pub controller: Link,
    pub records: Vec<Thread>,
    /// The worst link; of equals a cause before its effects, and then the earliest.
    pub first_problem: Option<Link>,
}

/// The links of one claim.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Thread {
    /// The name, with the type if that is known.
    pub record: String,
    pub via: Via,
    /// The domain that the Zone must have for this claim to be about the name, if that is not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub presumed_domain: Option<String>,
    pub links: Vec<Link>,
}

struct Case<'a> {
    search: &'a Search,
    platform: &'a Platform,
    has_ledger: bool,
}

impl Chain {
    /// `events` are about the name, and no entry supersedes them.
    pub fn new(search: &Search, platform: &Platform, has_ledger: bool, events: &[Event]) -> Self {
        let case = Case {
            search,
            platform,
            has_ledger,
        };
        let answers = search.answers(platform);
        let mut records: Vec<Thread> = answers.iter().map(|found| case.thread(found)).collect();
        records.extend(case.without_entry(events, records.is_empty()));
        let controller = platform.controller.link();
        let links = std::iter::once(&controller).chain(records.iter().flat_map(|it| &it.links));
        let wrong = links.filter(|link| link.health.is_wrong());
        let first_problem = wrong.min_by_key(|link| link.urgency()).cloned();
        Self {
            name: search.host.to_string(),
            healthy: first_problem.is_none(),
            controller,
            records,
            first_problem,
        }
    }
}

impl Case<'_> {
    fn thread(&self, found: &Found) -> Thread {
        let platform = self.platform;
        let of_zone = platform
            .zone(&found.zone)
            .seen()
            .map(|it| &it.spec.provider);
        let provider = of_zone.or(found.set.as_ref().map(|set| &set.spec.provider));
        let provider = provider.map_or("the Zone's provider", |it| &it.name);
        let mut links = platform.zone_links(&found.zone);
        if let Some(set) = &found.set {
            let entry = match &found.entry {
                Some(entry) => Sight::Seen(entry),
                None if self.has_ledger => Sight::Absent,
                None => Sight::Hidden,
            };
            links.push(claim_link(platform, set, &[ACCEPTED]));
            links.extend(set_links(platform, provider, set, entry));
        } else if let Some(entry) = &found.entry {
            let order = &entry.order;
            for holder in order
                .holders()
                .filter(|it| !order.delete && !order.is_held_for(it))
            {
                let claim = Link::new(Stage::Claim, claimant(holder));
                links.push(match holder.is_source() {
                    true => claim,
                    false => claim.hidden(),
                });
                links.push(platform.grant_link(holder, &order.slot, order.key.kind));
            }
            links.extend([ledger_link(entry), provider_link(provider, entry)]);
        }
        if let Some(cut) = self
            .search
            .cut(&found.zone)
            .filter(|_| found.via == Via::Name)
        {
            let link = Link::new(Stage::Provider, format!("delegation of {}", cut.key.name));
            let message = format!(
                "{} sends resolvers to other servers, so they never see this record",
                claimant(&cut.holder)
            );
            links.push(link.troubled(Health::Failed, advice::BELOW_DELEGATION, message));
        }
        links.sort_by_key(|link| link.stage);
        links.dedup();
        Thread {
            record: found.key.to_string(),
            via: found.via,
            presumed_domain: found
                .is_presumed(platform)
                .then(|| found.domain.to_string()),
            links,
        }
    }

    /// What Events and the Zones' held deletions say, or else that nothing is known of the name.
    fn without_entry(&self, events: &[Event], is_unanswered: bool) -> Option<Thread> {
        let (host, platform) = (&self.search.host, self.platform);
        let has_claim = self.search.has_claim(platform);
        let told = events.iter().filter_map(|event| {
            Some(event.link(match event.reason.as_str() {
                "Published" if !self.has_ledger => Health::Ok,
                "Published" | "Removed" => return None,
                _ if has_claim => Health::Notice,
                _ => Health::Failed,
            }))
        });
        let mut links: Vec<Link> = told.collect();
        if !has_claim {
            links.extend(self.strays());
            if links.is_empty() && is_unanswered {
                links.push(self.no_claim());
            }
            if !links.is_empty() {
                links.extend(self.nearest_zones());
            }
        }
        links.sort_by_key(|link| link.stage);
        (!links.is_empty()).then(|| Thread {
            record: host.to_string(),
            via: Via::Name,
            presumed_domain: None,
            links,
        })
    }

    fn no_claim(&self) -> Link {
        let link = Link::new(Stage::Claim, &self.search.host);
        if !self.has_ledger {
            let message = "no RecordSet or recent Event that you may read names it";
            return link.troubled(Health::Failed, advice::NO_VISIBLE_CLAIM, message);
        }
        let message = "no RecordSet, ledger entry or recent Event names it";
        Link {
            is_echo: self.search.covering(self.platform).next().is_none(),
            ..link.troubled(Health::Failed, advice::NO_CLAIM, message)
        }
    }

    fn strays(&self) -> Vec<Link> {
        let start = format!("{} ", self.search.host);
        let mut links = Vec::new();
        for (key, _) in self.search.covering(self.platform) {
            let zone = self.platform.zone(key).seen();
            let held = zone.and_then(|zone| zone.status.held_deletions.as_ref());
            let listed = held.into_iter().flat_map(|held| &held.records);
            links.extend(listed.filter(|it| it.starts_with(&start)).map(|record| {
                let link = Link::new(Stage::Ledger, format!("Zone {key}"));
                link.troubled(Health::Held, advice::HELD, record)
            }));
        }
        links
    }

    fn nearest_zones(&self) -> Vec<Link> {
        let covering = || self.search.covering(self.platform);
        let link = Link::new(Stage::Zone, "Zones");
        let mut links = match covering().map(|(_, domain)| domain).max() {
            Some(nearest) => covering()
                .filter(|(_, domain)| *domain == nearest)
                .flat_map(|(key, _)| self.platform.zone_links(key))
                .collect(),
            None if self.platform.has_all_zones => {
                let message = format!("none has a domain that {} lies in", self.search.host);
                vec![link.troubled(Health::Failed, advice::NO_ZONE, message)]
            }
            None => vec![
                link.hidden()
                    .saying("none that you may read has its domain"),
            ],
        };
        links.extend((!self.has_ledger).then(|| Link::new(Stage::Ledger, "DNSRecord").hidden()));
        links
    }
}
