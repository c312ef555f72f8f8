//! Which of an account's zones the flags name.

use std::str::FromStr;

use super::Service;
use crate::domain_filter::DomainFilter;
use crate::name::Name;
use crate::object::Labels;
use crate::zone::external::ExternalZone;

#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub filter: DomainFilter,
    /// The zones, where the flags list them and the provider need not be asked.
    pub listed: Vec<Name>,
    pub ids: Vec<String>,
    pub private: Option<bool>,
    /// A zone needs all of them.
    pub tags: Vec<Tag>,
    pub parents: bool,
}

/// `key=value`, or a key with any value.
#[derive(Clone, Debug)]
pub struct Tag {
    key: String,
    value: String,
}

impl FromStr for Tag {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (key, value) = text.split_once('=').unwrap_or((text, ""));
        match key.trim() {
            "" => Err("give KEY or KEY=VALUE"),
            key => Ok(Self {
                key: key.into(),
                value: value.trim().into(),
            }),
        }
    }
}

impl Selection {
    /// Picks from what the account has, by all but tags. `None` is an account that cannot tell.
    pub fn choose(
        &self,
        service: Service,
        found: Option<Vec<ExternalZone>>,
    ) -> Result<Vec<ExternalZone>, String> {
        let mut zones = self.candidates(service, found)?;
        // A webhook provider lists a domain with all that is below it, so nested Zones would both
        // take the inner one's records for their own.
        if service == Service::Webhook {
            let all: Vec<Name> = zones.iter().map(|zone| zone.domain.clone()).collect();
            let is_inner = |inner: &Name| all.iter().any(|it| it != inner && inner.is_within(it));
            zones.retain(|zone| !is_inner(&zone.domain));
        }
        Ok(zones)
    }

    fn candidates(
        &self,
        service: Service,
        found: Option<Vec<ExternalZone>>,
    ) -> Result<Vec<ExternalZone>, String> {
        if let Some(mut found) = found {
            found.retain(|zone| self.takes(service, zone));
            return Ok(found);
        }
        let mut domains = self.listed.clone();
        if domains.is_empty() {
            domains = self.filter.domains();
            domains.dedup();
        }
        if domains.is_empty() {
            return Err(format!(
                "the {service} provider does not say which zones it has; \
                 name each with --domain-filter"
            ));
        }
        let by_domain = |domain| ExternalZone {
            domain,
            ..ExternalZone::default()
        };
        Ok(domains.into_iter().map(by_domain).collect())
    }

    /// ExternalDNS's providers differ here, and taking a zone more than they do would publish more.
    fn takes(&self, service: Service, zone: &ExternalZone) -> bool {
        let path = format!("/hostedzone/{}", zone.id);
        let has_id = self.ids.iter().any(|id| path.ends_with(id));
        let (filter, domain) = (&self.filter, &zone.domain);
        match service {
            Service::Aws => {
                (has_id || self.ids.is_empty())
                    && self.private.is_none_or(|private| private == zone.private)
                    && (filter.matches(domain) || self.parents && filter.matches_parent(domain))
            }
            Service::Cloudflare if self.ids.is_empty() => filter.matches(domain),
            Service::Cloudflare => has_id,
            Service::Rfc2136 | Service::Webhook | Service::Libdns => filter.reaches(domain),
        }
    }

    pub fn takes_tags(&self, tags: &Labels) -> bool {
        self.tags.iter().all(|Tag { key, value }| {
            tags.get(key)
                .is_some_and(|found| value.is_empty() || found == value)
        })
    }
}
