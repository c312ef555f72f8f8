//! Ingresses of one host each, beside ExternalDNS. The size is their number.

use anyhow::Result;
use zonewarden_rig::Usage;

use super::arena::Arena;
use super::external_dns::{EVENTS, ExternalDns, POLLING, Pace};
use super::{Column, Figure, compare};
use crate::measure::Table;
use crate::stage::{host, quiet};

const COMMON: [&str; 3] = ["--provider=aws", "--source=ingress", "--policy=sync"];

#[derive(Clone, Copy)]
struct Work {
    size: usize,
    has_rate_limits: bool,
    /// Whether one more Ingress is timed afterwards.
    goes_on: bool,
}

/// With the TXT registry, and a provider that takes requests at any rate.
pub async fn unlimited(size: usize) -> Result<Table> {
    let work = Work {
        size,
        has_rate_limits: false,
        goes_on: true,
    };
    Ok(compare(
        &[work.ours("txt").await?],
        &work.theirs("txt", &[EVENTS, POLLING]).await?,
    ))
}

/// Under Route 53's rate limits.
pub async fn limited(size: usize) -> Result<Table> {
    let work = Work {
        size,
        has_rate_limits: true,
        goes_on: false,
    };
    let ours = [work.ours("crd").await?, work.ours("txt").await?];
    Ok(compare(
        &ours,
        &work.theirs("txt", &[EVENTS, POLLING]).await?,
    ))
}

/// With the crd registry.
pub async fn with_dns_records(size: usize) -> Result<Table> {
    let work = Work {
        size,
        has_rate_limits: false,
        goes_on: false,
    };
    Ok(compare(
        &[work.ours("crd").await?],
        &work.theirs("crd", &[POLLING]).await?,
    ))
}

impl Work {
    async fn ours(self, registry: &str) -> Result<Column> {
        let mut arena = Arena::new().await?;
        let flags = [&COMMON[..], &["--registry", registry]].concat();
        arena.start_zonewarden(&flags).await?;
        Ok((format!("Zonewarden, {registry}"), self.run(&arena).await?))
    }

    async fn theirs(self, registry: &str, paces: &[Pace]) -> Result<Vec<Column>> {
        let mut columns = Vec::new();
        if let Some(peer) = ExternalDns::given()? {
            for (pace, more) in paces {
                let mut arena = Arena::new().await?;
                let flags = [&COMMON[..], &["--registry", registry], more].concat();
                peer.start(&mut arena, &flags).await?;
                let name = format!("ExternalDNS, {registry}, {pace}");
                columns.push((name, self.run(&arena).await?));
            }
        }
        Ok(columns)
    }

    async fn run(self, arena: &Arena) -> Result<Vec<Figure>> {
        let host = |name: &str| host(&arena.site, name);
        arena.publish(&[host("first")]).await?;
        quiet(&arena.cluster).await?;
        if self.has_rate_limits {
            arena.aws.enforce_rate_limits();
        }
        arena.aws.forget_calls();

        let hosts: Vec<_> = (0..self.size).map(|n| host(&format!("host-{n}"))).collect();
        let cpu = || {
            let api_server = Usage::of(arena.cluster.api_server().id())?;
            anyhow::Ok([arena.usage()?.cpu, api_server.cpu])
        };
        let (before, took, after) = (cpu()?, arena.publish(&hosts).await?, cpu()?);
        let mut figures = vec![
            Figure::time("All at the provider", took),
            Figure::count("Provider calls for that", arena.aws.calls().len()),
            Figure::time("Own CPU until then", after[0] - before[0]),
            Figure::time("The API server's CPU until then", after[1] - before[1]),
        ];
        if self.goes_on {
            quiet(&arena.cluster).await?;
            figures.push(Figure::time(
                "One more, median",
                arena.one_more(host).await?,
            ));
        }
        figures.push(Figure::peak(arena.usage()?.peak_mib));
        Ok(figures)
    }
}
