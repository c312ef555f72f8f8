//! Status that other controllers write: known reasons, and provider data that fits its schema.

use serde_json::Value as Json;
use strum::IntoEnumIterator;
use zonewarden_crds::common::ProviderReport;
use zonewarden_crds::reason::{ACCEPTED, PROGRAMMED, READY};
use zonewarden_crds::{Condition, Reason};

use super::Review;
use crate::fault::{Fault, Findings};
use crate::ledger::{Entry, EntryObject, PROVIDER_DATA, Phase};
use crate::object::{Class, RecordSet, Unit};
use crate::provider::{Provider, Target};
use crate::zone::ZoneObject;

/// The part of a status that a Provider has a say in.
struct Reported<'a> {
    target: Target,
    /// Where the conditions and the provider data are.
    field: &'a str,
    conditions: &'a [Condition],
    data: Option<(&'a Json, &'a str)>,
}

pub(super) fn check(review: &Review<'_>, findings: &mut Findings) -> Result<(), serde_json::Error> {
    let mut judge = |provider: &str, reported: Reported<'_>| {
        reported.check(review.find_provider(provider).as_deref(), findings)
    };
    fn data<'a>(report: &'a Option<ProviderReport>, field: &'a str) -> Option<(&'a Json, &'a str)> {
        Some((report.as_ref()?.data.as_ref()?, field))
    }
    let field = "status.conditions";
    match review.request.kind {
        "ZoneClass" => {
            let Class { spec, status, .. } = review.object()?;
            judge(
                &spec.provider.name,
                Reported {
                    target: Target::ZoneClass,
                    field,
                    conditions: &status.conditions,
                    data: None,
                },
            );
        }
        "Zone" => {
            let ZoneObject { spec, status, .. } = review.object()?;
            let data = data(&status.provider, "status.provider.data");
            judge(
                &spec.provider.name,
                Reported {
                    target: Target::Zone,
                    field,
                    conditions: &status.conditions,
                    data,
                },
            );
        }
        "RecordSet" => {
            let RecordSet { spec, status, .. } = review.object()?;
            let data = data(&status.provider, "status.provider.data");
            judge(
                &spec.provider.name,
                Reported {
                    target: Target::RecordSet,
                    field,
                    conditions: &status.conditions,
                    data,
                },
            );
        }
        "ZoneUnit" => {
            let Unit { spec, status, .. } = review.object()?;
            let zone = status.zone.unwrap_or_default();
            let data = data(&zone.provider, "status.zone.provider.data");
            judge(
                &spec.provider.name,
                Reported {
                    target: Target::Zone,
                    field: "status.zone.conditions",
                    conditions: &zone.conditions,
                    data,
                },
            );
        }
        "DNSRecord" => {
            let object: EntryObject = review.object()?;
            let conditions = object.status.conditions.clone();
            let Ok(entry) = Entry::read(object, "") else {
                return Ok(());
            };
            if let Some(zone) = review.find_zone(&entry.order.slot.zone) {
                let data = entry
                    .report
                    .provider_data
                    .as_deref()
                    .map(|data| (data, "status.conditions[ProviderData].message"));
                judge(
                    &zone.spec.provider.name,
                    Reported {
                        target: Target::RecordSet,
                        field,
                        conditions: &conditions,
                        data,
                    },
                );
            }
            check_entry(&conditions, findings);
        }
        _ => {}
    }
    Ok(())
}

impl Reported<'_> {
    fn check(&self, provider: Option<&Provider>, findings: &mut Findings) {
        let section = provider
            .and_then(Provider::storage)
            .map(|version| version.section(self.target));
        for (index, condition) in self.conditions.iter().enumerate() {
            let Condition {
                type_,
                status,
                reason,
                ..
            } = condition;
            if ![ACCEPTED, PROGRAMMED].contains(&type_.as_str()) {
                continue;
            }
            let explains = |reason: &Reason| {
                reason.truth().to_string() == *status
                    && (reason.condition() == type_ || *reason == Reason::Reconciling)
            };
            let mut known: Vec<&str> = Reason::iter().filter(explains).map(Into::into).collect();
            known.extend((status == "True").then_some(type_.as_str()));
            let declared = section.iter().flat_map(|section| &section.reasons);
            known.extend(
                declared
                    .filter(|own| own.condition_type == *type_ && own.status == *status)
                    .map(|own| own.reason.as_str()),
            );
            if !known.contains(&reason.as_str()) {
                let message = format!(
                    "is not a reason for {type_}={status}; use one of [{}], or declare it \
                     in the Provider's additionalConditionReasons",
                    known.join(", ")
                );
                findings.add(Fault::new(
                    Reason::InvalidProviderPayload,
                    format!("{}[{index}].reason", self.field),
                    reason,
                    message,
                ));
            }
        }
        if let Some(((data, field), schema)) = self
            .data
            .zip(section.and_then(|section| section.schema("statusProviderData")))
        {
            findings.add_all(schema.check(data).into_iter().map(|violation| {
                Fault::of_schema(Reason::InvalidProviderPayload, field, violation)
            }));
        }
    }
}

fn check_entry(conditions: &[Condition], findings: &mut Findings) {
    for (index, condition) in conditions.iter().enumerate() {
        let Condition {
            type_,
            status,
            reason,
            message,
            observed_generation,
            ..
        } = condition;
        let mut refuse = |field: &str, value: &str, why: &str| {
            findings.add(Fault::new(
                Reason::InvalidProviderPayload,
                format!("status.conditions[{index}].{field}"),
                value,
                why,
            ));
        };
        if type_ == READY
            && !reason
                .parse()
                .is_ok_and(|phase: Phase| (phase == Phase::Programmed) == (status == "True"))
        {
            refuse(
                "reason",
                reason,
                "Ready is True with the reason Programmed, or False with Accepted or Failed",
            );
        }
        if type_ == READY && observed_generation.is_none() {
            refuse(
                "observedGeneration",
                "",
                "give the generation of the DNSRecord that this answers",
            );
        }
        if type_ == PROVIDER_DATA
            && !serde_json::from_str::<Json>(message).is_ok_and(|data| data.is_object())
        {
            refuse("message", message, "must be a JSON object");
        }
    }
}
