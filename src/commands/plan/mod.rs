//! `zonewarden plan`: one rehearsal of the controllers, with manifests put to admission first.

mod cluster;
mod diff;
mod relevance;

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Arg, Args, ValueEnum};
use serde::Serialize;
use zonewarden_controllers::Rehearsal;
use zonewarden_rules::preview::{self, Action, OTHER_FLAGS};

use super::COULD_NOT_RUN;
use super::cluster::Cluster;
use super::status::controller;
use crate::cli::Serve;
use crate::manifests::{Input, Problem, Severity};
use crate::setup::Setup;
use crate::terminal;
use relevance::Readers;

pub const EXAMPLES: &str = "\
Examples:
  zonewarden plan
  zonewarden plan -f dns/ --output json
  zonewarden plan --source=ingress --policy=sync --new-flags

Give the flags or EXTERNAL_DNS_ variables that Zonewarden runs with.
Exit code: 0 planned, 1 something is refused, 2 no plan or an incomplete one";

/// They are taken, so that a deployment's flags can be pasted, and mean nothing here.
const FOR_SERVERS: &str = "admission_address admission_url certificate_issuer \
    certificate_lifetime metrics_address interval dry_run once";

#[derive(Args, Debug)]
pub struct Plan {
    /// Plan as if this file, directory or - (standard input) were applied (repeatable)
    #[arg(short, long, value_name = "FILE|DIR|-")]
    filename: Vec<PathBuf>,

    /// The namespace of manifests that name none [default: the kubeconfig's]
    #[arg(long, value_name = "NAMESPACE", value_parser = crate::cli::namespace)]
    default_namespace: Option<String>,

    /// The kubeconfig's context to use [default: its current one]
    #[arg(long = "context", value_name = "NAME")]
    kube_context: Option<String>,

    /// How to print the plan
    #[arg(short, long, value_enum, default_value_t)]
    output: Output,

    /// Plan with these flags, even though Zonewarden has been running with others
    #[arg(long)]
    new_flags: bool,

    /// Exit with 1 also if anything would be written or adopted
    #[arg(long)]
    exit_code: bool,

    #[command(flatten)]
    pub flags: Serve,
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
enum Output {
    #[default]
    Text,
    Json,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    plan: preview::Plan,
    /// What admission says of the manifests. One with an error is refused, and not in the plan.
    problems: Vec<Problem>,
}

pub fn hide_if_for_servers(flag: Arg) -> Arg {
    match FOR_SERVERS.split(' ').any(|id| flag.get_id() == id) {
        true => flag.hide(true),
        false => flag,
    }
}

impl Plan {
    pub fn run(mut self) -> Result<ExitCode> {
        self.flags.mode.dry_run = true;
        self.flags.context = self.kube_context.take();
        crate::start_log(&self.flags);
        let report = crate::block_on(self.rehearse())?;
        let mut out = terminal::stdout();
        match self.output {
            Output::Text => diff::print(&report.plan, &report.problems, &mut out)?,
            Output::Json => writeln!(out, "{}", serde_json::to_string_pretty(&report)?)?,
        }
        out.flush()?;

        let Report { plan, problems } = report;
        if !plan.failures.is_empty() {
            return Ok(COULD_NOT_RUN.into());
        }
        let is_refused = plan.count(Action::Refuse) > 0
            || problems.iter().any(|it| it.severity == Severity::Error);
        let changes = plan
            .counts()
            .any(|(action, count)| action != Action::Hold && count > 0)
            || plan.zones.iter().any(|zone| zone.external_zone.is_some());
        Ok(u8::from(is_refused || (self.exit_code && changes)).into())
    }

    async fn rehearse(&self) -> Result<Report> {
        let mut setup = Setup::new(&self.flags).await?;
        let namespace = self.default_namespace.as_ref();
        let namespace = namespace.unwrap_or(&setup.config.default_namespace).clone();
        let mut input = Input::read(&self.filename, &namespace)?;
        check_read(&input)?;
        let _progress = terminal::progress("planning");
        let live = Cluster::open(setup.config, None).await?;

        let mut is_home_known = self.flags.crd_registry_namespace.is_some();
        if !is_home_known && let Some(home) = controller::home(&live).await? {
            (setup.settings.namespace, is_home_known) = (home, true);
        }
        if !self.new_flags {
            let other = cluster::other_ledger(&live, &setup.settings, is_home_known).await?;
            check_flags(other)?;
        }
        let mut secrets = HashSet::new();
        if !input.manifests.is_empty() {
            let mut stock = cluster::stock(&live, &setup.providers).await?;
            input.admit(&mut stock)?;
            secrets = stock.secrets();
        }
        let readers = Readers {
            cluster: &live,
            sources: &setup.sources,
            secrets: &secrets,
        };
        let (manifests, skipped) = readers.pick(&input, &namespace).await?;
        let rehearsal = Rehearsal {
            client: &live.client,
            settings: &setup.settings,
            providers: &setup.providers,
            sources: setup.sources,
            manifests: &manifests,
            limit: self.flags.mode.pass_timeout,
        };
        let mut plan = rehearsal.plan().await?;
        if !self.new_flags {
            let other = plan
                .notices
                .iter()
                .filter(|it| it.cause.reason == OTHER_FLAGS);
            check_flags(other.map(|it| it.cause.message.clone()))?;
        }
        plan.notices.extend(input.too_early().chain(skipped));
        Ok(Report {
            plan,
            problems: input.problems,
        })
    }
}

fn check_flags(differences: impl IntoIterator<Item = String>) -> Result<()> {
    let differences: Vec<String> = differences.into_iter().collect();
    ensure!(
        differences.is_empty(),
        "this would not be the plan of the cluster's Zonewarden: {}.\n\
         Give the flags that it runs with, or add --new-flags to see what these would do. \
         This shows them:\n  \
         kubectl get deployments -A -l app.kubernetes.io/name=zonewarden -o jsonpath='{{..args}}'",
        differences.join("; ")
    );
    Ok(())
}

/// Of a file that it cannot read whole, kubectl applies a part or nothing, so no plan would be true.
fn check_read(input: &Input) -> Result<()> {
    let mut errors = input
        .problems
        .iter()
        .filter(|it| it.severity == Severity::Error);
    errors.try_for_each(|it| it.show(&mut anstream::stderr()))?;
    ensure!(
        input.count(Severity::Error) == 0,
        "there is no plan, since a part of the input cannot be read as objects"
    );
    Ok(())
}
