//! A RecordSet's `options`, as provider.yaml describes them.

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use zonewarden_rules::name::{Name, Underscores};
use zonewarden_rules::record::Data;

use super::text;

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Options {
    pub alias: Option<Alias>,
    pub weight: Option<i64>,
    pub region: Option<String>,
    pub failover: Option<String>,
    pub geo_location: Option<Place>,
    pub multi_value_answer: Option<bool>,
    #[serde(rename = "healthCheckID")]
    pub health_check_id: Option<String>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Alias {
    pub dns_name: String,
    #[serde(rename = "hostedZoneID")]
    pub hosted_zone_id: String,
    pub evaluate_target_health: bool,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Place {
    pub continent_code: Option<String>,
    pub country_code: Option<String>,
    pub subdivision_code: Option<String>,
}

impl Options {
    pub fn of(data: &Data) -> Result<Self, serde_json::Error> {
        data.options
            .as_deref()
            .map_or(Ok(Self::default()), Self::deserialize)
    }

    /// The one form that equal options have, however they were typed or listed. A `dualstack.` in
    /// front of an alias's target stays, since it decides whether there are IPv6 answers.
    pub fn plain(&self) -> Option<Json> {
        let mut plain = self.clone();
        plain.multi_value_answer.take_if(|is_on| !*is_on);
        if let Some(Alias { dns_name, .. }) = &mut plain.alias {
            let typed = Name::parse_owner(dns_name.trim_end_matches('.'), Underscores::Anywhere);
            *dns_name = text::write_name(&typed.unwrap_or_else(|_| text::read_name(dns_name)));
        }
        (plain != Self::default()).then(|| without_nulls(json!(plain)))
    }
}

/// Wanted data as it would be listed, if that differs.
pub fn normalize(data: &Data) -> Option<Data> {
    let options = Options::of(data).ok().filter(|_| data.options.is_some())?;
    let normal = match options.alias {
        Some(_) => Data::new(None, Vec::new(), options.plain()),
        None => Data::new(data.ttl, data.values().into(), options.plain()),
    };
    (normal != *data).then_some(normal)
}

fn without_nulls(value: Json) -> Json {
    match value {
        Json::Object(fields) => fields
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key, without_nulls(value)))
            .collect(),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn alias(ttl: Option<u32>, target: &str) -> Data {
        let alias = json!({"dnsName": target, "hostedZoneID": "Z1", "evaluateTargetHealth": false});
        Data::new(ttl, Vec::new(), Some(json!({"alias": alias})))
    }

    #[test]
    fn an_alias_has_no_ttl_and_a_plain_target() {
        let plain = alias(None, "dualstack.xn--bcher-kva.example.");
        assert_eq!(normalize(&plain), None);
        assert_eq!(
            normalize(&alias(Some(60), "DualStack.Bücher.example")),
            Some(plain)
        );
        assert_eq!(
            normalize(&alias(None, r"\052.example.")),
            Some(alias(None, "*.example."))
        );
    }
}
