//! Which manifests go into a plan. The others might be unknown to the cluster, or closed to this user.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use kube::core::{ApiResource, GroupVersionKind};
use serde_json::Value as Json;
use zonewarden_rules::object::ObjectKey;
use zonewarden_rules::preview::Trouble;
use zonewarden_sources::Sources;

use crate::commands::cluster::Cluster;
use crate::manifests::Input;

pub struct Readers<'a> {
    pub cluster: &'a Cluster,
    pub sources: &'a Sources,
    /// Those that identities name.
    pub secrets: &'a HashSet<ObjectKey>,
}

impl Readers<'_> {
    /// The admitted manifests that the controllers could read, and a notice of the others.
    pub async fn pick(
        &self,
        input: &Input,
        namespace: &str,
    ) -> Result<(Vec<Json>, Option<Trouble>)> {
        let (mut manifests, mut skipped, mut kinds) = (Vec::new(), BTreeSet::new(), HashMap::new());
        for manifest in input.manifests.iter().filter(|it| !it.is_refused) {
            let mut object = manifest.object()?;
            if let Some(Json::Object(metadata)) = object.get_mut("metadata") {
                metadata.entry("namespace").or_insert(namespace.into());
            }
            let text = |path| object.pointer(path).and_then(Json::as_str).unwrap_or("");
            let (api_version, kind) = (text("/apiVersion"), text("/kind"));
            let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
            let gvk = GroupVersionKind::gvk(group, version, kind);
            let key = ObjectKey::new(text("/metadata/namespace"), text("/metadata/name"));
            let is_read = if (manifest.kind.is_some() && kind != "DNSEndpoint")
                || ((group, kind) == ("", "Secret") && self.secrets.contains(&key))
            {
                true
            } else if let Some(is_read) = kinds.get(&gvk) {
                *is_read
            } else {
                let is_read = self.is_source(&gvk).await?;
                kinds.insert(gvk, is_read);
                is_read
            };
            if is_read {
                manifests.push(object);
            } else {
                skipped.insert(kind.to_owned());
            }
        }
        let notice = (!skipped.is_empty()).then(|| {
            let message = "objects of these kinds are left out of the plan, since no --source \
                reads them and no identity names them";
            Trouble::new(zonewarden_rules::list(skipped), "NotRead", message)
        });
        Ok((manifests, notice))
    }

    /// Sources know their kinds by the plural, and only the cluster knows an irregular one.
    async fn is_source(&self, gvk: &GroupVersionKind) -> Result<bool> {
        let all = self.sources.resources().iter();
        let plurals = Vec::from_iter(all.filter(|it| it.group == gvk.group).map(|it| &it.plural));
        if plurals.is_empty() {
            return Ok(false);
        }
        let served = self.cluster.discover(&gvk.group, &gvk.kind).await?;
        let resource = served.unwrap_or_else(|| ApiResource::from_gvk(gvk));
        Ok(plurals.contains(&&resource.plural))
    }
}
