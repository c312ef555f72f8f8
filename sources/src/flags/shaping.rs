//! The flags that limit and adjust records once their Zone is known.

use clap::Args;
use serde_json::json;
use zonewarden_rules::domain_filter::{DomainFilter, Expression, Suffix};
use zonewarden_rules::shorthand::Service;
use zonewarden_rules::source::Offer;

use super::values;

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Provider", about = None, long_about = None)]
pub struct Shaping {
    /// Publish only this domain and what lies under it in the Zones of --provider; with a leading
    /// dot, only what lies under it (repeatable)
    #[arg(long, value_name = "DOMAIN")]
    domain_filter: Vec<Suffix>,

    /// Leave this domain out (repeatable)
    #[arg(long, value_name = "DOMAIN")]
    exclude_domains: Vec<Suffix>,

    /// Publish only names that match, in place of both lists
    #[arg(long, value_name = "REGEX")]
    regex_domain_filter: Option<Expression>,

    /// Leave out names that match, in place of both lists
    #[arg(long, value_name = "REGEX")]
    regex_domain_exclusion: Option<Expression>,

    /// On RFC 2136, the least TTL of a source's record, and that of one that sets none
    #[arg(long, value_name = "DURATION", value_parser = values::ttl)]
    rfc2136_min_ttl: Option<u32>,

    /// On Cloudflare, the comment of records whose object gives none
    #[arg(long, value_name = "TEXT")]
    cloudflare_record_comment: Option<String>,
}

/// [`Shaping`] in its one spelling.
#[derive(Debug, Default)]
pub struct Shape {
    pub filter: DomainFilter,
    least_ttl: Option<u32>,
    comment: Option<String>,
}

impl Shaping {
    pub fn filter(&self) -> DomainFilter {
        match (&self.regex_domain_filter, &self.regex_domain_exclusion) {
            (None, None) => DomainFilter::lists(&self.domain_filter, &self.exclude_domains),
            (include, exclude) => DomainFilter::Expressions {
                include: include.clone(),
                exclude: exclude.clone(),
            },
        }
    }

    pub(crate) fn shape(&self) -> Shape {
        Shape {
            filter: self.filter(),
            least_ttl: self.rfc2136_min_ttl.filter(|seconds| *seconds > 0),
            comment: self.cloudflare_record_comment.clone(),
        }
    }
}

impl Shape {
    /// Its part of the fingerprint, which is nothing unless one of the flags is given.
    pub fn settings(&self) -> String {
        let text = format!("{self:?}");
        let is_given = text != format!("{:?}", Self::default());
        if is_given { text } else { String::new() }
    }

    pub fn adjust(&self, offer: &mut Offer, provider: &str) {
        if let Some(least) = self.least_ttl
            && provider == Service::Rfc2136.provider()
        {
            let own = offer.ttl.filter(|_| !offer.any_ttl);
            offer.ttl = own.max(Some(least));
        }
        if let Some(comment) = &self.comment
            && provider == Service::Cloudflare.provider()
        {
            let options = offer.options.get_or_insert_with(|| json!({}));
            if options["comment"].is_null() {
                options["comment"] = json!(comment);
            }
        }
    }
}
