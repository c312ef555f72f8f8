//! What tenants and the platform team do, with what each step allows noted in the books.

use serde_json::{Value as Json, json};
use zonewarden_controllers::rehearsal::objects::Edit;
use zonewarden_crds::RecordType::{A, Cname, Txt};
use zonewarden_rig::{Manifest, ingress};
use zonewarden_rules::name::Name;
use zonewarden_rules::record::Value;

use super::{Grants, LABELS, Story, TENANTS};
use crate::books::{Claim, End};
use crate::world::World;

impl Story {
    /// The part of an object that asks for a value.
    fn wish(object: &Json, value: &Value) -> Json {
        let text = value.to_string();
        match (object.text("/kind"), value) {
            ("Ingress", _) => {
                json!({"metadata": {"annotations": {"external-dns.kubernetes.io/target": text}}})
            }
            (_, Value::A(_)) => json!({"spec": {"a": {"addresses": [text]}}}),
            (_, Value::Name(_)) => json!({"spec": {"cname": {"target": text}}}),
            _ => json!({"spec": {"txt": {"values": [text]}}}),
        }
    }

    pub(super) fn create(&mut self) {
        let (tenant, number) = (self.pick(&TENANTS), self.pick(&[1, 2, 3]));
        let is_ingress = self.one_in(2);
        let key = self.any_key(if is_ingress {
            &[A, A, A, Cname]
        } else {
            &[A, A, Cname, Txt]
        });
        let copied = self.to_copy.pop_if(|(foreign, _)| *foreign == key);
        let value = copied.map_or_else(|| self.fresh(key.kind), |(_, value)| value);
        let object = if is_ingress {
            ingress(
                tenant,
                &format!("ingress-{number}"),
                &[key.name.to_string()],
            )
            .with_spec(json!({"ingressClassName": self.pick(&["kept", "other"])}))
        } else {
            let policy = json!({"deletionPolicy": self.one_in(8).then_some("Retain")});
            let (name, label) = (format!("set-{number}"), key.name.labels().next().unwrap());
            let set = self
                .site
                .record(&name, label, &key.kind.to_string(), policy);
            set.with(json!({"metadata": {"namespace": tenant}}))
        };
        let manifest = object.with(Self::wish(&object, &value));
        if self.world.lock().api.edit(&object, Edit::Create(manifest)) {
            self.touch(&key.name);
            let claim = Claim {
                object,
                key,
                values: vec![value],
                end: None,
                is_served: false,
                may_publish: false,
                may_yield: false,
                was_hidden: false,
                is_approved: false,
            };
            self.note(describe("create", &claim));
            self.world.lock().books.claims.push(claim);
            self.reassess();
        }
    }

    /// With more claims than this, most only wait for a name.
    pub(super) fn is_crowded(&self) -> bool {
        let claims = &self.world.lock().books.claims;
        claims.iter().filter(|claim| claim.end.is_none()).count() > 5
    }

    pub(super) fn live_claim(&self) -> Option<usize> {
        let World { books, rng, .. } = &mut *self.world.lock();
        let live: Vec<_> = (0..books.claims.len())
            .filter(|at| books.claims[*at].end.is_none())
            .collect();
        rng.choice(live)
    }

    fn change(
        &self,
        index: usize,
        verb: &str,
        change: impl FnOnce(&mut Claim, &mut crate::api::State),
    ) -> Name {
        let world = &mut *self.world.lock();
        let claim = &mut world.books.claims[index];
        change(claim, &mut world.api);
        let (name, line) = (claim.key.name.clone(), describe(verb, claim));
        *world.books.touched.entry(name.clone()).or_default() += 1;
        world.note(line);
        name
    }

    pub(super) fn edit(&mut self) {
        let Some(index) = self.live_claim() else {
            return;
        };
        let (kind, is_ingress) = {
            let claim = &self.world.lock().books.claims[index];
            (claim.key.kind, claim.is_ingress())
        };
        let kind = if is_ingress && self.one_in(3) {
            self.pick(&[A, Cname])
        } else {
            kind
        };
        let value = self.fresh(kind);
        self.change(index, "edit", |claim, api| {
            assert!(api.edit(
                &claim.object,
                Edit::Merge(Self::wish(&claim.object, &value))
            ));
            claim.may_yield |= claim.key.kind != kind;
            claim.key.kind = kind;
            claim.values.push(value);
        });
    }

    pub(super) fn delete(&mut self) {
        let Some(index) = self.live_claim() else {
            return;
        };
        let mut is_retained = false;
        let name = self.change(index, "delete", |claim, api| {
            assert!(api.edit(&claim.object, Edit::Delete(Json::Null)));
            is_retained = claim.object["spec"]["deletionPolicy"] == "Retain";
            claim.end = Some(if is_retained { End::Left } else { End::Deleted });
        });
        self.world
            .lock()
            .books
            .loose
            .extend(is_retained.then_some(name));
    }

    /// A RecordSet goes without its finalizer.
    pub(super) fn force(&mut self) {
        let is_set = |index: &usize| !self.world.lock().books.claims[*index].is_ingress();
        let Some(index) = self.live_claim().filter(is_set) else {
            return;
        };
        self.change(index, "force", |claim, api| {
            api.edit(
                &claim.object,
                Edit::Merge(json!({"metadata": {"finalizers": null}})),
            );
            assert!(api.edit(&claim.object, Edit::Delete(Json::Null)));
            (claim.end, claim.may_yield) = (Some(End::Left), true);
        });
    }

    pub(super) fn toggle_grant(&mut self) {
        let grant = (self.pick(&TENANTS), self.pick(&LABELS));
        if !self.grants.remove(&grant) {
            self.grants.insert(grant);
            self.recent_grants.insert(grant);
        }
        self.note(format!("grant {grant:?}: {}", self.grants.contains(&grant)));
        self.touch(&Name::from_dotted(&self.site.fqdn(grant.1)));
        self.store_grants();
    }

    pub(super) fn store_grants(&mut self) {
        let rule = |(tenant, label): &(&str, &str)| {
            json!({
                "namespaces": {"selector": {"matchLabels": {"team": tenant}}},
                "records": [{"name": {"pattern": label}, "types": ["A", "CNAME", "TXT"]}],
            })
        };
        let rules: Json = self.grants.iter().map(rule).collect();
        let patch = Edit::Merge(json!({"spec": {"allowedRecordSets": rules}}));
        assert!(self.world.lock().api.edit(&self.site.zone(), patch));
        self.reassess();
    }

    /// Brings the claims in the books up to date with the grants and the flags.
    fn reassess(&mut self) {
        for claim in &mut self.world.lock().books.claims {
            let wanted = (
                claim.object.namespace(),
                claim.key.name.labels().next().unwrap(),
            );
            let is_in = |grants: &Grants| grants.iter().any(|grant| *grant == wanted);
            let is_hidden = self.is_picky && claim.object["spec"]["ingressClassName"] == "other";
            claim.is_served = is_in(&self.grants) && !is_hidden;
            claim.may_publish |= is_in(&self.recent_grants);
            claim.may_yield |= !is_in(&self.grants);
            claim.was_hidden |= is_hidden;
        }
    }

    pub(super) fn held_token(&self) -> Option<String> {
        let zone = self.world.lock().api.get(&self.site.zone())?;
        Some(zone["status"]["heldDeletions"]["token"].as_str()?.into())
    }

    pub(super) fn approve(&mut self) {
        let Some(token) = self.held_token() else {
            return;
        };
        let world = &mut *self.world.lock();
        world.note("approve");
        let annotations = json!({"dns.appthrust.io/approve-deletions": token});
        let patch = Edit::Merge(json!({"metadata": {"annotations": annotations}}));
        assert!(world.api.edit(&self.site.zone(), patch));
        for claim in &mut world.books.claims {
            claim.is_approved |= claim.may_yield || claim.was_hidden;
        }
    }

    pub(super) fn change_flags(&mut self) {
        self.is_picky ^= true;
        self.note(format!("restart, picky: {}", self.is_picky));
        self.replicas = [None, None];
        self.reassess();
        self.revive();
    }
}

fn describe(verb: &str, claim: &Claim) -> String {
    let (object, value) = (&claim.object, claim.values.last().unwrap());
    let remark = ["/spec/ingressClassName", "/spec/deletionPolicy"].map(|field| object.text(field));
    format!(
        "{verb} {}/{} {} {value} {}",
        object.namespace(),
        object.name(),
        claim.key,
        remark.concat()
    )
}
