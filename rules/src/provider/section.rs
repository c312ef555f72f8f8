//! One kind's rules in one Provider version: judges an object, and converts its payloads.

use std::cell::OnceCell;

use serde_json::{Value as Json, json};
use strum::{Display, EnumString, VariantArray};
use zonewarden_crds::provider::ConditionReason;
use zonewarden_crds::{Reason, RecordType};

use super::Served;
use crate::cel::{Mapping, Rule, Scope};
use crate::fault::{Fault, Findings};
use crate::schema::Schema;

/// Bytes in one payload, as JSON.
pub const MAX_PAYLOAD: usize = 64 << 10;

/// The kinds that carry a provider's payloads.
#[derive(Clone, Copy, Debug, Display, Eq, PartialEq)]
pub enum Target {
    ZoneClass,
    Zone,
    RecordSet,
}

/// The standard checks of a RecordSet that a Provider may switch off.
#[derive(Clone, Copy, Debug, Display, EnumString, Eq, PartialEq, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Check {
    RequireTtl,
    RequireAAddresses,
    RequireAaaaAddresses,
    RequireTxtValues,
    ForbidCnameApex,
    ForbidTxtNonPrintableAscii,
}

#[derive(Debug, Default)]
pub struct Section {
    pub(super) schemas: Vec<(&'static str, Schema)>,
    pub(super) rules: Vec<(Rule, String)>,
    pub(super) waivers: Vec<(Check, Rule)>,
    pub(super) conversion: Option<Mapping>,
    pub reasons: Vec<ConditionReason>,
    /// Empty means all.
    pub supported_types: Vec<RecordType>,
}

/// An object's payloads. Each kind has only some.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Payloads {
    pub parameters: Option<Json>,
    pub options: Option<Json>,
    pub adoption: Option<Json>,
}

/// An object under judgement. Its form for CEL is built at most once, and only if a rule needs it.
pub struct Subject<'a> {
    served: Served<'a>,
    target: Target,
    payloads: Payloads,
    document: &'a dyn Fn() -> Json,
    whole: OnceCell<Json>,
    scope: OnceCell<Scope>,
}

impl Target {
    pub(super) fn payloads(self) -> &'static [&'static str] {
        match self {
            Self::ZoneClass => &["parameters"],
            Self::Zone => &["adoption"],
            Self::RecordSet => &["options", "adoption"],
        }
    }

    /// The section's name in a Provider, which is also the object's name in a conversion.
    pub(super) fn field(self) -> &'static str {
        match self {
            Self::ZoneClass => "zoneClass",
            Self::Zone => "zone",
            Self::RecordSet => "recordSet",
        }
    }
}

impl Payloads {
    fn slot(&mut self, name: &str) -> &mut Option<Json> {
        match name {
            "parameters" => &mut self.parameters,
            "options" => &mut self.options,
            _ => &mut self.adoption,
        }
    }

    fn get(&self, name: &str) -> Option<&Json> {
        match name {
            "parameters" => self.parameters.as_ref(),
            "options" => self.options.as_ref(),
            _ => self.adoption.as_ref(),
        }
    }
}

impl Section {
    pub fn schema(&self, name: &str) -> Option<&Schema> {
        self.schemas
            .iter()
            .find(|(of, _)| *of == name)
            .map(|(_, schema)| schema)
    }

    /// An absent `adoption` stays absent: no default may make an object take something over.
    fn fill_defaults(&self, target: Target, payloads: &mut Payloads) {
        for &name in target.payloads() {
            let slot = payloads.slot(name);
            let given = slot.is_some();
            if let Some(schema) = self.schema(name).filter(|_| given || name != "adoption") {
                schema.fill_defaults(slot.get_or_insert_with(|| json!({})));
                slot.take_if(|value| !given && is_empty(value));
            }
        }
    }

    fn check_payloads(&self, target: Target, payloads: &Payloads) -> Vec<Fault> {
        let mut faults = Vec::new();
        let empty = json!({});
        for &name in target.payloads() {
            let (reason, value) = match (name, payloads.get(name)) {
                ("parameters", value) => (Reason::InvalidParameters, value.unwrap_or(&empty)),
                (_, None) => continue,
                ("adoption", Some(value)) => (Reason::InvalidAdoption, value),
                (_, Some(value)) => (Reason::InvalidProviderPayload, value),
            };
            let field = format!("spec.{name}");
            let size = value.to_string().len();
            if size > MAX_PAYLOAD {
                faults.push(Fault::missing(
                    reason,
                    field,
                    format!("is {size} bytes; the limit is {MAX_PAYLOAD}"),
                ));
            } else if let Some(schema) = self.schema(name) {
                let violations = schema.check(value).into_iter();
                faults.extend(
                    violations.map(|violation| Fault::of_schema(reason, &field, violation)),
                );
            }
        }
        faults
    }
}

impl<'a> Subject<'a> {
    /// `document` gives the whole object in plain form.
    pub fn new(
        served: Served<'a>,
        target: Target,
        mut payloads: Payloads,
        document: &'a dyn Fn() -> Json,
    ) -> Self {
        served
            .version
            .section(target)
            .fill_defaults(target, &mut payloads);
        Self {
            served,
            target,
            payloads,
            document,
            whole: OnceCell::new(),
            scope: OnceCell::new(),
        }
    }

    fn section(&self) -> &'a Section {
        self.served.version.section(self.target)
    }

    fn whole(&self) -> &Json {
        self.whole.get_or_init(|| {
            let mut document = (self.document)();
            for &name in self.target.payloads() {
                if let Some(value) = self.payloads.get(name) {
                    document["spec"][name] = value.clone();
                }
            }
            document
        })
    }

    fn scope(&self) -> &Scope {
        self.scope.get_or_init(|| {
            let mut scope = Scope::new();
            scope.bind("self", self.whole());
            scope
        })
    }

    /// Whether the Provider switches a standard check off for this object.
    pub fn waives(&self, check: Check) -> bool {
        let mut waivers = self.section().waivers.iter();
        waivers.any(|(waived, when)| *waived == check && when.holds(self.scope()) == Ok(true))
    }

    /// Applies the schemas and the rules.
    pub fn check(&self, findings: &mut Findings) {
        findings.add_all(self.section().check_payloads(self.target, &self.payloads));
        let reason = match self.target {
            Target::ZoneClass => Reason::InvalidParameters,
            _ => Reason::InvalidProviderPayload,
        };
        // A rule is bound to fail on a malformed object, and that would only bury the real fault.
        let well_formed = findings.is_clean();
        let rules = self.section().rules.iter();
        for (rule, message) in rules.filter(|(rule, _)| !rule.is_moot_for(self.whole())) {
            match rule.holds(self.scope()) {
                Ok(false) => findings.add(Fault::missing(reason, "spec", message)),
                Err(why) if well_formed => {
                    let message = format!(
                        "the Provider's rule `{}` could not be evaluated: {why}",
                        crate::clip(rule.source(), 200)
                    );
                    findings.add(Fault::missing(reason, "spec", message));
                }
                _ => {}
            }
        }
    }

    /// The payloads in storage form. `zone` is the Zone of a RecordSet.
    pub fn into_storage(self, zone: Option<&dyn Fn() -> Json>) -> Result<Payloads, Fault> {
        let Some(mapping) = self
            .section()
            .conversion
            .as_ref()
            .filter(|_| !self.served.version.storage)
        else {
            return Ok(self.payloads);
        };
        self.convert(mapping, zone).map_err(|why| {
            let (from, to) = (&self.served.version.name, &self.served.storage.name);
            let message = format!(
                "cannot be converted to {to}: {why}; tell the Provider's author, or use {to}"
            );
            Fault::new(
                Reason::ProviderConversionFailed,
                "spec.provider.version",
                from,
                message,
            )
        })
    }

    fn convert(
        &self,
        mapping: &Mapping,
        zone: Option<&dyn Fn() -> Json>,
    ) -> Result<Payloads, String> {
        let Served {
            provider,
            version,
            storage,
        } = self.served;
        let mut input = json!({});
        for &name in self.target.payloads() {
            input[name] = self
                .payloads
                .get(name)
                .cloned()
                .unwrap_or_else(|| json!({}));
        }
        let mut scope = Scope::new();
        let mut offer = |name: &str, value: &dyn Fn() -> Json| {
            if mapping.reads(name) {
                scope.bind(name, &value());
            }
        };
        offer("self", &|| input.clone());
        offer("target", &|| json!(self.target.to_string()));
        offer("provider", &|| provider.document.clone());
        offer("fromVersion", &|| version.document.clone());
        offer("toVersion", &|| storage.document.clone());
        offer(self.target.field(), self.document);
        if let Some(zone) = zone {
            offer("zone", zone);
        }
        let Json::Object(output) = mapping.apply(&scope)? else {
            return Err("the expression must give a map".into());
        };
        let mut converted = Payloads::default();
        for (name, value) in output {
            if !self.target.payloads().contains(&name.as_str())
                || !(value.is_object() || value.is_null())
            {
                return Err(format!(
                    "the result may hold only the maps {}",
                    crate::list(self.target.payloads())
                ));
            }
            let invented = self.payloads.get(&name).is_none() && is_empty(&value);
            *converted.slot(&name) = Some(value).filter(|value| !value.is_null() && !invented);
        }
        let section = storage.section(self.target);
        section.fill_defaults(self.target, &mut converted);
        match section.check_payloads(self.target, &converted).first() {
            Some(fault) => Err(format!("the result is invalid at {fault}")),
            None => Ok(converted),
        }
    }
}

fn is_empty(value: &Json) -> bool {
    value.as_object().is_some_and(serde_json::Map::is_empty)
}
