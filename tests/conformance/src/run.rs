//! A run from start to end. The cases go side by side in rounds, and all stand still between two
//! rounds while the controller plans again, so that any write in that time is one too many.

use std::{collections::BTreeSet, fmt, pin::pin, slice};

use anyhow::{Context, Result, ensure};
use futures::future::join_all;
use kube::Client;
use serde_json::json;

use crate::{
    Options, Outcome, Outside, Report,
    cases::{self, Case, Step},
    cleanup,
    cluster::PROGRAMMED,
    gate,
    record::APEX,
    replan::{self, Findings},
    session::Session,
    target::Target,
};

/// A run that has changed nothing yet. It displays as what it is going to create.
pub struct Suite {
    client: Client,
    target: Target,
    cases: Vec<Case>,
}

struct Progress<'a> {
    case: &'a Case,
    steps: slice::Iter<'a, Step>,
    outcome: Outcome,
}

impl Suite {
    /// Reads the class and its Provider, and refuses a target where a run could do harm.
    pub async fn prepare(client: Client, options: Options) -> Result<Self> {
        let (mut cases, only) = (cases::all(), &options.only);
        for filter in only {
            ensure!(
                cases.iter().any(|case| case.is_selected_by(filter)),
                "--only {filter} names no group or case; see docs/manual/conformance.md"
            );
        }
        cases.retain(|case| only.is_empty() || only.iter().any(|f| case.is_selected_by(f)));
        Ok(Self {
            target: Target::discover(&client, options).await?,
            client,
            cases,
        })
    }

    /// Runs the cases until they end or `stop` does, then cleans up either way.
    pub async fn run(self, outside: Option<&dyn Outside>, stop: impl Future) -> Report {
        let session = Session::new(&self.client, &self.target, outside);
        let start = |case| Progress {
            case,
            steps: case.steps.iter(),
            outcome: gate::declared(&self.target, case)
                .map_or(Outcome::Unfinished, Outcome::NotApplicable),
        };
        let mut cases: Vec<_> = self.cases.iter().map(start).collect();
        let ended = {
            let mut work = pin!(run_all(&session, &mut cases));
            tokio::select! {
                ended = &mut work => ended,
                _ = stop => {
                    session.wait.interrupted.set(true);
                    work.await
                }
            }
        };
        session.wait.interrupted.set(false);
        let result = |progress: Progress| (progress.case.name.clone(), progress.outcome);
        Report {
            leftovers: cleanup::everything(&session).await,
            cases: cases.into_iter().map(result).collect(),
            aborted: ended.err().map(|error| format!("{error:#}")),
        }
    }
}

async fn run_all(s: &Session<'_>, cases: &mut [Progress<'_>]) -> Result<()> {
    if !cases.iter().any(Progress::is_running) {
        return Ok(());
    }
    create_zone(s).await.context("setting up the Zone")?;
    join_all(running(cases).map(|case| case.try_out(s))).await;
    for round in 1.. {
        join_all(running(cases).map(|case| case.advance(s))).await;
        s.wait.check()?;
        let prefixes: Vec<_> = running(cases).map(|case| case.prefix(s)).collect();
        if prefixes.is_empty() {
            break;
        }
        let findings = replan::plan_again(s, round, &prefixes).await;
        s.wait.check()?;
        let faults = blame(s, cases, findings);
        let failed = cases.iter_mut().zip(faults);
        let failed = failed.filter_map(|(case, fault)| Some((case, fault?)));
        join_all(failed.map(|(case, fault)| case.fail(s, format!("planning again: {fault}"))))
            .await;
    }
    Ok(())
}

async fn create_zone(s: &Session<'_>) -> Result<()> {
    let zone = serde_json::from_value(s.target.zone())?;
    let zone = json!(s.zones.api.create(&Default::default(), &zone).await?);
    s.zones.expect(&zone, PROGRAMMED, &s.wait).await.map(drop)
}

fn running<'a, 'b>(cases: &'a mut [Progress<'b>]) -> impl Iterator<Item = &'a mut Progress<'b>> {
    cases.iter_mut().filter(|case| case.is_running())
}

/// Each case's fault, if it has one. What cannot be traced to a case counts against all that run.
fn blame(s: &Session, cases: &[Progress], findings: Result<Findings>) -> Vec<Option<String>> {
    let against_all = |fault: String| {
        let faults = cases.iter().map(|c| c.is_running().then(|| fault.clone()));
        faults.collect()
    };
    let Findings { faults, writes } = match findings {
        Ok(findings) => findings,
        Err(error) => return against_all(format!("{error:#}")),
    };
    // An Event may come late, so a case that has passed can still fail.
    let own = |case: &Progress| {
        let prefix = case.prefix(s);
        let (holder, fault) = faults.iter().find(|(of, _)| of.starts_with(&prefix))?;
        let stands = matches!(case.outcome, Outcome::Passed | Outcome::Unfinished);
        stands.then(|| format!("{holder}: {fault}"))
    };
    let traced: Vec<_> = cases.iter().map(own).collect();
    if writes > 0 && traced.iter().all(Option::is_none) {
        return against_all(format!("the provider's count of writes rose by {writes}"));
    }
    traced
}

impl Progress<'_> {
    fn is_running(&self) -> bool {
        self.outcome == Outcome::Unfinished
    }

    fn prefix(&self, s: &Session<'_>) -> String {
        s.target.prefix(&self.case.slug())
    }

    async fn try_out(&mut self, s: &Session<'_>) {
        match gate::refused(s, self.case).await {
            Ok(None) => {}
            Ok(Some(why)) => self.outcome = Outcome::NotApplicable(why),
            Err(error) => self.outcome = Outcome::Failed(format!("{error:#}")),
        }
    }

    /// Goes on to the next [`Step::PlanAgain`], or to the end.
    async fn advance(&mut self, s: &Session<'_>) {
        let actor = s.case(&self.case.slug());
        while s.wait.check().is_ok() {
            let result = match self.steps.next() {
                None => return self.outcome = Outcome::Passed,
                Some(Step::PlanAgain) => return,
                Some(step) => actor.perform(step).await,
            };
            if let (Err(error), Ok(())) = (result, s.wait.check()) {
                return self.fail(s, format!("{error:#}")).await;
            }
        }
    }

    /// Its RecordSets go at once, or their retries would count as writes against the other cases.
    /// The final clean-up reports any that stay.
    async fn fail(&mut self, s: &Session<'_>, why: String) {
        self.outcome = Outcome::Failed(why);
        cleanup::record_sets(s, &self.prefix(s)).await;
    }
}

impl fmt::Display for Suite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let target = &self.target;
        let (namespace, label, domain) = (&target.namespace, &target.label, &target.domain);
        let applies = |case: &&Case| gate::declared(target, case).is_none();
        let (mut sets, mut apex) = (BTreeSet::new(), false);
        for case in self.cases.iter().filter(applies) {
            sets.extend(case.records().map(|r| target.object_name(&case.slug(), r)));
            apex |= case.records().any(|record| record.leaf == APEX);
        }
        let (class, provider, count) = (&target.options.class, target.provider(), sets.len());
        writeln!(f, "Testing ZoneClass {class} of Provider {provider}.")?;
        writeln!(f, "This run creates, and removes when it ends:")?;
        writeln!(f, "  the Zone {namespace}/{label}, for {domain}")?;
        writeln!(
            f,
            "  up to {count} RecordSets in {namespace}, labelled {}",
            target.selector()
        )?;
        writeln!(f, "  their records, under {label}.{domain}")?;
        if apex {
            writeln!(f, "  a TXT record at {domain} itself")?;
        }
        match (&target.options.zone_adoption, target.deletes_zones()) {
            (Some(adoption), _) => write!(f, "It works in the existing zone {adoption}."),
            (None, true) => write!(
                f,
                "If the provider creates a zone, the class deletes it again."
            ),
            (None, false) => write!(
                f,
                "If the provider creates a zone, that stays: the class has no \
                 zoneDeletionPolicy: Delete."
            ),
        }
    }
}
