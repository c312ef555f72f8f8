//! Asks for one name over and over, to catch a moment at which it has no answer.

use std::time::Duration;

use anyhow::{Result, ensure};
use tokio::{sync::oneshot, task::JoinHandle, time::sleep};

use crate::Dns;

const PAUSE: Duration = Duration::from_millis(1);

pub struct Prober {
    stop: oneshot::Sender<()>,
    task: JoinHandle<Result<()>>,
}

impl Prober {
    /// Asks for the A record of `name`, as a resolver would, so a CNAME counts as an answer.
    pub async fn start(dns: Dns, name: &str) -> Result<Self> {
        probe(dns, name).await?;
        let name = name.to_owned();
        let (stop, mut stopped) = oneshot::channel();
        let task = tokio::spawn(async move {
            loop {
                tokio::select! {
                    _ = &mut stopped => return probe(dns, &name).await,
                    () = sleep(PAUSE) => probe(dns, &name).await?,
                }
            }
        });
        Ok(Self { stop, task })
    }

    /// Stops asking, and fails if any question went unanswered.
    pub async fn finish(self) -> Result<()> {
        drop(self.stop);
        self.task.await?
    }
}

async fn probe(dns: Dns, name: &str) -> Result<()> {
    let response = dns.ask(name, "A").await?;
    ensure!(!response.answers.is_empty(), "{name} went dark");
    Ok(())
}
