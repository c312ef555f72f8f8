//! Judges a source's offer by the rules for RecordSets, by writing it as one.

use zonewarden_crds::common::ProviderRef;
use zonewarden_crds::record_set::{self as api, RecordSetSpec};
use zonewarden_crds::{Reason, RecordType};

use super::Offer;
use crate::condition::State;
use crate::fault::Findings;
use crate::holder::Wish;
use crate::ledger::{Holder, Slot};
use crate::object::{Meta, RecordSet};
use crate::record::Value;
use crate::record_set;
use crate::zone::view::View;

impl Offer {
    /// The caller has seen to the grant.
    pub(super) fn wish(&self, holder: &Holder, slot: &Slot, view: &View) -> Result<Wish, State> {
        let (zone, provider) = (&view.inputs.zone, view.inputs.provider.as_deref());
        // The Zone's own version is known to be served.
        let spec = self.spec(slot, zone.spec.provider.clone());
        let metadata = Meta {
            namespace: holder.key.namespace.clone(),
            name: holder.key.name.clone(),
            ..Meta::default()
        };
        let mut findings = Findings::default();
        let set = RecordSet {
            metadata,
            spec,
            status: Default::default(),
        };
        let wish = record_set::check_granted(&set, provider, zone, &mut findings);
        wish.ok_or_else(|| {
            let reason = findings
                .faults
                .first()
                .map_or(Reason::InvalidSpec, |fault| fault.reason);
            State::of(
                reason,
                crate::list(findings.faults.iter().map(|fault| fault.detail())),
            )
        })
    }

    pub(crate) fn spec(&self, slot: &Slot, provider: ProviderRef) -> RecordSetSpec {
        let mut spec = RecordSetSpec {
            zone_ref: slot.zone.to_ref(),
            provider,
            kind: self.kind,
            name: slot.name.as_relative().into(),
            set_identifier: self.set_id.as_deref().unwrap_or("").into(),
            ttl: self.ttl.map(i64::from),
            options: self.options.clone(),
            ..RecordSetSpec::default()
        };
        for value in &self.values {
            let text = value.to_string();
            match (value, self.kind) {
                (Value::A(_), _) => spec.a.get_or_insert_default().addresses.push(text),
                (Value::Aaaa(_), _) => spec.aaaa.get_or_insert_default().addresses.push(text),
                (Value::Txt(_), _) => spec.txt.get_or_insert_default().values.push(text),
                (Value::Name(_), RecordType::Ns) => {
                    spec.ns.get_or_insert_default().name_servers.push(text)
                }
                (Value::Name(_), RecordType::Ptr) => {
                    spec.ptr.get_or_insert_default().targets.push(text)
                }
                (Value::Name(_), _) => drop(spec.cname.get_or_insert(api::Cname { target: text })),
                (
                    Value::Mx {
                        preference,
                        exchange,
                    },
                    _,
                ) => spec.mx.get_or_insert_default().records.push(api::Mx {
                    preference: (*preference).into(),
                    exchange: exchange.to_string(),
                }),
                (
                    Value::Srv {
                        priority,
                        weight,
                        port,
                        target,
                    },
                    _,
                ) => spec.srv.get_or_insert_default().records.push(api::Srv {
                    priority: (*priority).into(),
                    weight: (*weight).into(),
                    port: (*port).into(),
                    target: target.to_string(),
                }),
                (Value::Caa { flags, tag, value }, _) => {
                    spec.caa.get_or_insert_default().records.push(api::Caa {
                        flags: (*flags).into(),
                        tag: tag.to_string(),
                        value: String::from_utf8_lossy(value).into(),
                    })
                }
            }
        }
        spec
    }
}
