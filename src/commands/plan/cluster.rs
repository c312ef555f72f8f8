//! What a plan reads of the cluster before it starts: where the ledger is, and what admission needs.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use k8s_openapi::api::core::v1::Namespace;
use kube::api::{DynamicObject, ListParams};
use serde_json::json;
use zonewarden_controllers::Settings;
use zonewarden_crds as crds;
use zonewarden_providers::Provider;
use zonewarden_rules::api_server::recognise;
use zonewarden_rules::diagnosis::Sight;
use zonewarden_rules::ledger::{OWNER_LABEL, ZONE_NAMESPACE_LABEL};

use crate::commands::cluster::{Cluster, resource};
use crate::manifests::Stock;

/// Says so if the ledger is not where these settings look. Every record would then seem foreign.
pub async fn other_ledger(
    cluster: &Cluster,
    settings: &Settings,
    is_home_known: bool,
) -> Result<Option<String>> {
    let (records, home) = (
        resource::<crds::dns_record::DnsRecord>(),
        &*settings.namespace,
    );
    let ours = format!("{ZONE_NAMESPACE_LABEL},{}", settings.registry.selector());
    for (namespace, selector) in [
        (Some(home), &*ours),
        (Some(home), ZONE_NAMESPACE_LABEL),
        (None, ZONE_NAMESPACE_LABEL),
    ] {
        let entry = match cluster.first(&records, namespace, selector).await? {
            Sight::Seen(entry) => entry.metadata,
            Sight::Hidden if !is_home_known => {
                bail!(
                    "you may not search for Zonewarden's namespace; give --crd-registry-namespace"
                )
            }
            Sight::Hidden | Sight::Absent => continue,
        };
        let owner = entry.labels.get(OWNER_LABEL).map_or("", String::as_str);
        let flags = format!(
            "--crd-registry-namespace={} --txt-owner-id={owner}",
            entry.namespace
        );
        return Ok((selector != ours).then(|| format!("its ledger is that of {flags}")));
    }
    Ok(None)
}

/// The objects that admission would consult or update. A kind whose CRD is missing has none.
pub async fn stock(cluster: &Cluster, providers: &[Arc<dyn Provider>]) -> Result<Stock> {
    let mut kinds = vec![
        resource::<crds::provider::Provider>(),
        resource::<crds::zone_class::ZoneClass>(),
        resource::<crds::zone::Zone>(),
        resource::<crds::record_set::RecordSet>(),
    ];
    kinds.extend(providers.iter().map(|it| it.identity()));
    let missing = cluster.missing(&kinds).await?;
    kinds.retain(|it| !missing.contains(&format!("{}.{}", it.plural, it.group)));
    kinds.push(resource::<Namespace>());

    let (mut stock, all) = (Stock::of_cluster(providers), ListParams::default());
    for resource in kinds {
        let kind = recognise(&resource.api_version, &resource.kind)
            .ok()
            .flatten();
        let kind = kind.with_context(|| format!("{} has no schema", resource.kind))?;
        let keep = |mut object: DynamicObject| {
            object.metadata.managed_fields = None;
            stock.keep(kind, &json!(object));
        };
        let is_listed = cluster.try_list(&resource, None, &all, keep).await?;
        ensure!(
            is_listed,
            "you may not list {} in all namespaces",
            resource.plural
        );
    }
    Ok(stock)
}
