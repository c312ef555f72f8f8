//! `zonewarden status`: reads the cluster, asks `rules::diagnosis`, and prints the answer.

pub mod controller;
mod gather;
mod platform;
mod text;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use serde::Serialize;
use zonewarden_crds::{dns_record, provider, record_set, zone, zone_class};
use zonewarden_rules::diagnosis::{Chain, Overview};
use zonewarden_rules::name::{Name, NameError, Underscores};

use super::cluster::{Access, Cluster, resource};
use crate::terminal;

#[derive(Debug, Args)]
pub struct Status {
    /// Follow this name from its claim to the provider [default: show every Zone]
    #[arg(value_parser = hostname)]
    hostname: Option<Name>,

    /// Show only this namespace's Zones and claims. With a name: where to look, if you may not
    /// read the whole cluster [default: all, or else the context's]
    #[arg(short, long, value_parser = crate::cli::namespace)]
    namespace: Option<String>,

    /// How to print the result
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,

    #[command(flatten)]
    access: Access,
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    #[serde(flatten)]
    answer: Answer,
    not_read: Vec<String>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Answer {
    Overview(Box<Overview>),
    Chain(Box<Chain>),
}

impl Status {
    pub fn run(self) -> Result<ExitCode> {
        let report = crate::block_on(self.read())?;
        let mut out = terminal::stdout();
        match self.output {
            Format::Text => text::write(&mut out, &report)?,
            Format::Json => {
                serde_json::to_writer_pretty(&mut out, &report).map_err(io::Error::from)?;
                writeln!(out)?;
            }
        }
        out.flush()?;
        let is_healthy = match report.answer {
            Answer::Overview(overview) => overview.healthy,
            Answer::Chain(chain) => chain.healthy,
        };
        Ok(u8::from(!is_healthy).into())
    }

    async fn read(&self) -> Result<Report> {
        let cluster = Cluster::connect(&self.access, self.namespace.clone()).await?;
        // Not earlier, since logging in may ask questions on the terminal.
        let _spinner = terminal::progress("Reading the cluster");
        let kinds = [
            resource::<provider::Provider>(),
            resource::<zone_class::ZoneClass>(),
            resource::<zone::Zone>(),
            resource::<record_set::RecordSet>(),
            resource::<dns_record::DnsRecord>(),
        ];
        let missing = cluster.missing(&kinds).await?;
        ensure!(
            missing.is_empty(),
            "the cluster lacks the CRDs {}; check --context, or install Zonewarden's chart",
            zonewarden_rules::list(missing)
        );
        let answer = match &self.hostname {
            Some(host) => Answer::Chain(gather::chain(&cluster, host).await?.into()),
            None => {
                let overview = gather::overview(&cluster, self.namespace.as_deref());
                Answer::Overview(overview.await?.into())
            }
        };
        let not_read = cluster.gaps();
        Ok(Report { answer, not_read })
    }
}

fn hostname(text: &str) -> Result<Name, NameError> {
    match Name::parse(text, Underscores::Anywhere) {
        Err(NameError::Wildcard) => {
            Name::parse_owner(text.trim_end_matches('.'), Underscores::Anywhere)
        }
        other => other,
    }
}
