//! Which Zones get a source's records for a name.

use std::sync::Arc;

use crate::name::Name;
use crate::object::ObjectKey;
use crate::zone::Zone;
use crate::zone::view::View;

/// What one Zone gets of one object's records for a name.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Route {
    Here,
    /// Another Zone has the better claim to the name, or the object's annotation picks it.
    DrawnAway,
    /// The object's annotation picks a Zone that cannot take it, so nothing may change.
    Unresolved,
}

/// The Zones whose domain a name lies in.
pub struct Covering<'a> {
    pub views: &'a [Arc<View>],
    /// Whether a Zone has an NS RecordSet at this full name.
    pub delegates: &'a dyn Fn(&Zone, &Name) -> bool,
    pub zone_exists: &'a dyn Fn(&ObjectKey) -> bool,
}

impl Covering<'_> {
    /// A Zone that was never accepted draws nothing. One that was keeps its names through trouble.
    pub fn zones(&self) -> impl Iterator<Item = (&Zone, &Name)> {
        let established = self
            .views
            .iter()
            .filter(|view| view.verdict.is_ok() || view.inputs.unit.is_some());
        established
            .filter_map(|view| Some((&*view.inputs.zone, view.inputs.zone.domain.as_ref().ok()?)))
    }

    /// `namespace` is the object's, and `pin` the Zone that it picks.
    pub fn route(&self, zone: &ObjectKey, namespace: &str, pin: Option<&ObjectKey>) -> Route {
        let open: Vec<(ObjectKey, &Name)> = self
            .zones()
            .filter(|(zone, domain)| self.is_open_to(zone, domain, namespace))
            .map(|(zone, domain)| (zone.metadata.key(), domain))
            .collect();
        // A pin says nothing about the object's hosts in other domains.
        let applies = |pin: &&ObjectKey| {
            !(self.zone_exists)(pin)
                || self
                    .views
                    .iter()
                    .any(|view| view.inputs.zone.metadata.key() == **pin)
        };
        if let Some(pin) = pin.filter(applies) {
            return match open.iter().any(|(key, _)| key == pin) {
                true if pin == zone => Route::Here,
                true => Route::DrawnAway,
                false => Route::Unresolved,
            };
        }
        let longest = open.iter().map(|(_, domain)| domain.as_str().len()).max();
        let is_chosen = open
            .iter()
            .any(|(key, domain)| key == zone && Some(domain.as_str().len()) == longest);
        if is_chosen {
            Route::Here
        } else {
            Route::DrawnAway
        }
    }

    /// Anyone who can make a Zone could otherwise draw others' hosts out of its parent.
    fn is_open_to(&self, zone: &Zone, domain: &Name, namespace: &str) -> bool {
        let own = &zone.metadata;
        *own.namespace == *namespace
            || self.zones().all(|(parent, above)| {
                let is_senior = above != domain
                    && domain.is_within(above)
                    && parent.metadata.namespace != own.namespace
                    && parent.metadata.creation_timestamp <= own.creation_timestamp;
                let mut cuts = std::iter::successors(Some(domain.clone()), Name::parent)
                    .take_while(|cut| cut != above);
                !is_senior || cuts.any(|cut| (self.delegates)(parent, &cut))
            })
    }
}
