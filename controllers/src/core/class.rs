//! ZoneClasses and the built-in Provider objects.

use serde_json::json;
use zonewarden_crds::reason::ACCEPTED;
use zonewarden_crds::zone_class::ZoneClassStatus;
use zonewarden_crds::zone_unit::IN_USE;
use zonewarden_rules::class;
use zonewarden_rules::condition::stamp;
use zonewarden_rules::object::ObjectKey;

use crate::engine::{Engine, now};
use crate::store::Error;

impl Engine {
    /// Keeps a class while Zones use it, and reports on it if a built-in provider serves it.
    pub async fn reconcile_class(&self, key: &ObjectKey) -> Result<(), Error> {
        let caches = &self.caches;
        let Some(class) = caches.classes.get(key) else {
            return Ok(());
        };
        if let Some(provider) = caches
            .controller(&class.spec.controller_name)
            .map(|index| &caches.built_in[index])
        {
            let accepted = class::acceptance(
                &class,
                &provider.rules,
                provider
                    .identities
                    .get(&class::identity_key(&class))
                    .is_some(),
            );
            let stored = &class.status.conditions;
            let conditions = stamp(
                [(ACCEPTED, accepted)],
                class.metadata.generation,
                stored,
                &now(),
            );
            if conditions != *stored {
                let status = ZoneClassStatus { conditions };
                caches.classes.set_status(&class.metadata, &status).await?;
                self.events.transition(
                    &caches.classes.resource,
                    &class.metadata,
                    stored,
                    &status.conditions,
                );
            }
        }
        let in_use = caches.units.all().iter().any(|unit| {
            unit.metadata.has_finalizer(IN_USE)
                && unit.metadata.resolve(&unit.spec.zone.zone_class_ref) == *key
        });
        caches
            .classes
            .set_finalizer(&class.metadata, IN_USE, in_use)
            .await
    }

    /// Makes a built-in Provider's object say what is compiled in.
    pub async fn restore_provider(&self, key: &ObjectKey) -> Result<(), Error> {
        let caches = &self.caches;
        let Some(wanted) = caches
            .built_in
            .iter()
            .map(|provider| &provider.rules)
            .find(|rules| rules.metadata.name == key.name)
        else {
            return Ok(());
        };
        match caches.providers.get(key) {
            None => {
                caches
                    .providers
                    .create(key, json!({"spec": wanted.spec()}))
                    .await
            }
            Some(stored) if stored.spec() == wanted.spec() => Ok(()),
            Some(stored) => {
                caches
                    .providers
                    .replace(
                        &stored.metadata,
                        json!({"metadata": stored.metadata.editable(), "spec": wanted.spec()}),
                    )
                    .await
            }
        }
    }
}
