//! ExternalDNS's part in a switch. If `EXTERNAL_DNS_BINARY` is set, that program plays it. Otherwise
//! the test writes what it would leave, and checks for what it would need to find.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use zonewarden_rig::{Manifest, Process, Scratch, Zonewarden, eventually_within};

use super::backend::Set;
use super::cases::Case;
use super::{Scene, dns_record};

pub const OWNER: &str = "prod";

pub fn real_binary() -> Option<PathBuf> {
    std::env::var_os("EXTERNAL_DNS_BINARY").map(Into::into)
}

impl Scene<'_> {
    /// Runs the real ExternalDNS until it finds nothing to do.
    pub async fn run_external_dns(&self, binary: &std::path::Path) -> Result<()> {
        let kubeconfig = format!("--kubeconfig={}", self.cluster.admin_kubeconfig());
        let home = format!("--crd-registry-namespace={}", Zonewarden::NAMESPACE);
        let args = self.args(&[&kubeconfig, &home, "--metrics-address=127.0.0.1:0"]);
        let dir = Scratch::new("external-dns")?;
        let process = Process::spawn(binary, args, &self.backend.env(), &dir)?;
        // With the crd registry it makes five writes a second.
        eventually_within(
            Duration::from_secs(1200),
            "ExternalDNS to finish",
            async || {
                ensure!(
                    process.log().contains("All records are already up to date"),
                    "{}",
                    process.log_tail()
                );
                Ok(())
            },
        )
        .await
    }

    /// Publishes the cases as ExternalDNS does with TXT markers, or else with DNSRecords.
    pub async fn leave_behind(&self, cases: &[Case], has_markers: bool) -> Result<()> {
        for case in cases {
            self.backend
                .add(&case.published(has_markers.then_some(OWNER)))
                .await?;
            for set in case.sets.iter().filter(|_| !has_markers) {
                let ready = json!({"type": "Ready", "status": "True", "reason": "Programmed",
                    "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"});
                let record = self
                    .stored(case, set)
                    .with(json!({"status": {"conditions": [ready]}}));
                self.kube.put(&record).await?;
            }
        }
        Ok(())
    }

    /// The DNSRecord that ExternalDNS has for a set.
    fn stored(&self, case: &Case, set: &Set) -> Value {
        let (host, id) = (set.host(), set.weighted.as_ref().map(|(id, _)| id.as_str()));
        let hash =
            zonewarden_rules::digest(&format!("{host}/{}/{}", set.kind, id.unwrap_or("")), 4);
        let mut properties = Vec::new();
        if self.backend.is_aws() && (set.is_alias() || set.kind == "CNAME") {
            properties.push(("alias", set.is_alias().to_string()));
        }
        properties.extend(
            set.is_alias()
                .then(|| ("aws/evaluate-target-health", "true".into())),
        );
        properties.extend(
            set.weighted
                .clone()
                .map(|(_, weight)| ("aws/weight", weight)),
        );
        let properties: Vec<_> = properties
            .iter()
            .map(|(name, value)| json!({"name": name, "value": value}))
            .collect();
        let quote = if self.backend.is_aws() && set.kind == "TXT" {
            "\""
        } else {
            ""
        };
        dns_record(&format!("{}-{hash}", host.trim_start_matches("*.").replace('.', "-")))
            .with(json!({"metadata": {"labels": {"externaldns.k8s.io/owner": OWNER}}}))
            .with_spec(json!({"endpoint": {
                "dnsName": host,
                "recordType": set.kind,
                "setIdentifier": id,
                "recordTTL": set.ttl,
                "targets": Vec::from_iter(set.targets.iter().map(|target| format!("{quote}{target}{quote}"))),
                "providerSpecific": (!properties.is_empty()).then_some(properties),
                "labels": {"owner": OWNER, "resource": case.resource()},
            }}))
    }

    /// Checks that each set's DNSRecord has the name and the fields that ExternalDNS goes by.
    pub async fn expect_dns_records(&self, cases: &[Case]) -> Result<()> {
        for (case, set) in cases
            .iter()
            .flat_map(|case| case.sets.iter().map(move |set| (case, set)))
        {
            let wanted = self.stored(case, set);
            let found = self.kube.get(&wanted).await?;
            let expected =
                found.with(json!({"spec": wanted["spec"], "metadata": wanted["metadata"]}));
            ensure!(found == expected, "{}\nis not\n{wanted}", found["spec"]);
            let properties = "/spec/endpoint/providerSpecific";
            ensure!(
                found.pointer(properties) == wanted.pointer(properties),
                "{found}"
            );
        }
        Ok(())
    }
}
