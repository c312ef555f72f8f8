//! Compiles a Provider, noting every part of it that is wrong.

use serde_json::json;
use strum::VariantArray;
use zonewarden_crds::Reason;
use zonewarden_crds::provider::{self as api, ConditionReason, ProviderVersion, ValidationRule};
use zonewarden_crds::reason::{ACCEPTED, PROGRAMMED, Truth};

use super::sharing::{self, PairRules};
use super::{Check, Provider, ProviderObject, Section, Target, Version};
use crate::cel::{Mapping, Rule};
use crate::fault::{Fault, Findings};
use crate::schema::Schema;

/// Versions in one Provider.
pub const MAX_VERSIONS: usize = 16;
/// Expressions in one Provider, over all its versions.
pub const MAX_EXPRESSIONS: usize = 1000;

impl Provider {
    /// One that is only compared, since the built-in Provider of its name judges in its place.
    pub fn uncompiled(object: ProviderObject) -> Self {
        Self {
            document: object.metadata.document("Provider", &object.spec),
            metadata: object.metadata,
            findings: Findings::default(),
            built_in: false,
            versions: Vec::new(),
        }
    }

    pub fn compile(object: ProviderObject, built_in: bool) -> Self {
        let spec = &object.spec;
        let mut compiler = Compiler::default();
        if spec.display.name.is_empty() {
            compiler.require("spec.display.name", "give the provider a name for people");
        }
        let storage = spec
            .versions
            .iter()
            .filter(|version| version.storage)
            .count();
        if storage != 1 {
            compiler.require(
                "spec.versions",
                format!("exactly one version must have storage: true, not {storage}"),
            );
        }
        if spec.versions.len() > MAX_VERSIONS {
            compiler.require(
                "spec.versions",
                format!("may have at most {MAX_VERSIONS} entries"),
            );
        }
        let mut versions: Vec<Version> = Vec::new();
        for (index, version) in spec.versions.iter().take(MAX_VERSIONS).enumerate() {
            let field = format!("spec.versions[{index}]");
            if version.name.is_empty()
                || version.name.contains('/')
                || versions.iter().any(|seen| seen.name == version.name)
            {
                compiler.refuse(
                    format!("{field}.name"),
                    &version.name,
                    "must be unique, not empty, and without '/'",
                );
            }
            versions.push(compiler.version(version, &field));
        }
        Self {
            document: object.metadata.document("Provider", spec),
            metadata: object.metadata,
            findings: compiler.findings,
            built_in,
            versions,
        }
    }
}

#[derive(Default)]
struct Compiler {
    findings: Findings,
    expressions: usize,
}

impl Compiler {
    fn refuse(&mut self, field: String, value: &str, message: impl std::fmt::Display) {
        self.findings
            .add(Fault::new(Reason::InvalidProvider, field, value, message));
    }

    fn require(&mut self, field: impl std::fmt::Display, message: impl std::fmt::Display) {
        self.findings
            .add(Fault::missing(Reason::InvalidProvider, field, message));
    }

    fn version(&mut self, version: &ProviderVersion, field: &str) -> Version {
        if let Some(api::Identity { resource }) = &version.identity
            && (resource.scope != "Namespaced"
                || resource.group.is_empty()
                || resource.kind.is_empty())
        {
            self.require(
                format!("{field}.identity.resource"),
                "needs a group, a kind and scope: Namespaced",
            );
        }
        let converts = version.served && !version.storage;
        let mut section = |target: Target, source: &Option<api::Section>| {
            let field = format!("{field}.{}", target.field());
            self.section(
                target,
                source.as_ref().unwrap_or(&api::Section::default()),
                &field,
                converts,
            )
        };
        Version {
            name: version.name.clone(),
            served: version.served,
            storage: version.storage,
            deprecated: version.deprecated,
            document: json!(version),
            class: section(Target::ZoneClass, &version.zone_class),
            zone: section(Target::Zone, &version.zone),
            record_set: section(Target::RecordSet, &version.record_set),
            pair: version
                .zone_unit
                .as_ref()
                .map(|pair| self.pair(pair, &format!("{field}.zoneUnit")))
                .unwrap_or_default(),
        }
    }

    fn section(
        &mut self,
        target: Target,
        source: &api::Section,
        field: &str,
        converts: bool,
    ) -> Section {
        if target != Target::RecordSet
            && !(source.supported_types.is_empty() && source.disable_validations.is_empty())
        {
            self.require(
                field,
                "supportedTypes and disableValidations belong under recordSet",
            );
        }
        for (index, reason) in source.additional_condition_reasons.iter().enumerate() {
            self.reason(
                reason,
                &format!("{field}.additionalConditionReasons[{index}]"),
            );
        }
        let mut waivers = Vec::new();
        for (index, waiver) in source.disable_validations.iter().enumerate() {
            let field = format!("{field}.disableValidations[{index}]");
            let check = waiver.name.parse::<Check>().ok();
            if check.is_none() {
                self.refuse(
                    format!("{field}.name"),
                    &waiver.name,
                    format!("use one of {}", crate::list(Check::VARIANTS)),
                );
            }
            waivers.extend(check.zip(self.expression(
                Rule::compile,
                &waiver.when,
                &["self"],
                format!("{field}.when"),
            )));
        }
        Section {
            schemas: source
                .schemas
                .as_ref()
                .map(|schemas| self.schemas(target, schemas, field))
                .unwrap_or_default(),
            rules: self.rules(&source.validation_rules, &["self"], field),
            waivers,
            conversion: self.conversion(target, source, field, converts),
            reasons: source.additional_condition_reasons.clone(),
            supported_types: source.supported_types.clone(),
        }
    }

    fn schemas(
        &mut self,
        target: Target,
        source: &api::Schemas,
        field: &str,
    ) -> Vec<(&'static str, Schema)> {
        let mut schemas = Vec::new();
        for (name, schema) in [
            ("parameters", &source.parameters),
            ("adoption", &source.adoption),
            ("options", &source.options),
            ("statusProviderData", &source.status_provider_data),
        ] {
            let Some(schema) = schema
                .as_ref()
                .and_then(|schema| schema.open_api_v3_schema.as_ref())
            else {
                continue;
            };
            let field = format!("{field}.schemas.{name}.openAPIV3Schema");
            if !(target.payloads().contains(&name)
                || name == "statusProviderData" && target != Target::ZoneClass)
            {
                self.require(
                    field,
                    format!("a {target} has no {name}; remove this schema"),
                );
                continue;
            }
            match Schema::compile(schema) {
                Ok(schema) => schemas.push((name, schema)),
                Err(all) => {
                    self.findings.add_all(all.into_iter().map(|violation| {
                        Fault::of_schema(Reason::InvalidProvider, &field, violation)
                    }))
                }
            }
        }
        schemas
    }

    fn conversion(
        &mut self,
        target: Target,
        source: &api::Section,
        field: &str,
        required: bool,
    ) -> Option<Mapping> {
        let field = format!("{field}.conversion.toStorage.cel");
        let Some(cel) = source
            .conversion
            .as_ref()
            .and_then(|conversion| conversion.to_storage.as_ref()?.cel.as_ref())
        else {
            if required {
                self.require(
                    field,
                    "a served version that is not the storage version needs a \
                    conversion; `self` keeps the payload as it is",
                );
            }
            return None;
        };
        let mut variables = vec![
            "self",
            "target",
            "provider",
            "fromVersion",
            "toVersion",
            target.field(),
        ];
        variables.extend((target == Target::RecordSet).then_some("zone"));
        self.expression(Mapping::compile, cel, &variables, field)
    }

    fn pair(&mut self, source: &api::PairSection, field: &str) -> PairRules {
        let mut coexistence = Vec::new();
        for (index, waiver) in source.disable_validations.iter().enumerate() {
            let field = format!("{field}.disableValidations[{index}]");
            if waiver.name != sharing::CNAME_COEXISTENCE {
                self.refuse(
                    format!("{field}.name"),
                    &waiver.name,
                    format!("use {}", sharing::CNAME_COEXISTENCE),
                );
            }
            coexistence.extend(self.expression(
                Rule::compile,
                &waiver.when,
                sharing::VARIABLES,
                format!("{field}.when"),
            ));
        }
        PairRules {
            rules: self.rules(&source.validation_rules, sharing::VARIABLES, field),
            coexistence,
        }
    }

    fn rules(
        &mut self,
        rules: &[ValidationRule],
        variables: &[&str],
        field: &str,
    ) -> Vec<(Rule, String)> {
        let compile = |(index, source): (usize, &ValidationRule)| {
            let rule = self.expression(
                Rule::compile,
                &source.rule,
                variables,
                format!("{field}.validationRules[{index}].rule"),
            )?;
            let message = source.message.clone().filter(|message| !message.is_empty());
            Some((
                rule,
                message.unwrap_or_else(|| {
                    format!("must satisfy the Provider's rule `{}`", source.rule)
                }),
            ))
        };
        rules.iter().enumerate().filter_map(compile).collect()
    }

    fn expression<T>(
        &mut self,
        compile: fn(&str, &[&str]) -> Result<T, String>,
        source: &str,
        variables: &[&str],
        field: String,
    ) -> Option<T> {
        self.expressions += 1;
        if self.expressions > MAX_EXPRESSIONS {
            if self.expressions == MAX_EXPRESSIONS + 1 {
                self.require(
                    field,
                    format!("a Provider may have at most {MAX_EXPRESSIONS} expressions"),
                );
            }
            return None;
        }
        compile(source, variables)
            .map_err(|why| self.refuse(field, source, why))
            .ok()
    }

    fn reason(&mut self, reason: &ConditionReason, field: &str) {
        if ![ACCEPTED, PROGRAMMED].contains(&reason.condition_type.as_str()) {
            self.refuse(
                format!("{field}.conditionType"),
                &reason.condition_type,
                "use Accepted or Programmed",
            );
        }
        if reason.status.parse::<Truth>().is_err() {
            self.refuse(
                format!("{field}.status"),
                &reason.status,
                "use True, False or Unknown",
            );
        }
        let name = &reason.reason;
        if !name.starts_with(|c: char| c.is_ascii_uppercase())
            || !name.chars().all(|c| c.is_ascii_alphanumeric())
        {
            self.refuse(
                format!("{field}.reason"),
                name,
                "use PascalCase, such as QuotaExceeded",
            );
        }
    }
}
