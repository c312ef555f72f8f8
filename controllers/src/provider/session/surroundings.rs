//! What a session's plans ask of the rest of the controller, and the strays that they tell it of.

use std::sync::Arc;

use zonewarden_rules::ledger::{Entry, Holder, Order};
use zonewarden_rules::name::Name;
use zonewarden_rules::plan::{Stray, Surroundings};
use zonewarden_rules::record::Key;

use super::Session;

impl Surroundings for Session {
    fn entries_at(&self, name: &Name) -> Vec<Arc<Entry>> {
        let slot = name
            .relative_to(&self.zone.domain)
            .map(|name| self.slot(name));
        slot.map(|slot| self.engine.caches.entries.at(&slot))
            .unwrap_or_default()
    }

    fn resource(&self, holder: &Holder) -> Option<String> {
        self.engine.caches.sources.marker_resource(holder)
    }

    fn sharers(&self, order: &Order) -> Vec<Holder> {
        let all = self.engine.registry.lock().naming(&order.key.name);
        let sharing = all.iter().filter(|it| it.output.is_served_by(order));
        sharing.map(|it| it.holder.clone()).collect()
    }

    fn manages(&self, key: &Key) -> bool {
        self.engine.caches.sources.sources.manages(key)
    }

    fn is_approved(&self, stray: &Stray) -> bool {
        self.engine.strays.is_approved(&self.key, stray)
    }
}

impl Session {
    /// Tells of the strays at one full name, or else of all.
    pub(super) fn note_strays(&self, only: Option<&Name>, strays: Vec<Stray>) {
        if self.engine.strays.set(&self.key, only, strays) {
            self.engine.show_strays(&self.key);
        }
    }

    /// Looks for strays in a new listing.
    pub(super) fn find_strays(&self) {
        if self.has_markers() {
            self.note_strays(None, self.site().all_strays());
        } else {
            self.engine.strays.forget(&self.key);
        }
    }

    /// An approved stray could not be removed, so it is listed again.
    pub(super) fn keep_strays(&self, name: &Name, why: &str) {
        if let Ok(host) = name.under(&self.zone.domain) {
            tracing::warn!(zone = %self.key, %host, "cannot delete a held record: {why}");
            self.engine
                .strays
                .approve(&self.key, &host, |_| true, false);
            self.engine.show_strays(&self.key);
        }
    }
}
