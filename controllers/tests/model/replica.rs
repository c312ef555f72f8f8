//! One process: caches, election and controllers.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use clap::{Args, Command, FromArgMatches};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use zonewarden_controllers::{Caches, Settings};
use zonewarden_rig::Zonewarden;
use zonewarden_sources::{Flags, Sources};

use crate::api;
use crate::world::{Link, Shared};

/// Between drift checks.
pub const INTERVAL: Duration = Duration::from_secs(10);

pub struct Replica {
    pub link: Link,
    stop: Option<oneshot::Sender<()>>,
    task: JoinHandle<()>,
}

impl Replica {
    /// With `is_picky`, it sees only the Ingresses of the class `kept`.
    pub fn start(world: &Shared, identity: String, is_picky: bool) -> Self {
        let link = Link {
            world: world.clone(),
            is_dead: Arc::default(),
            is_cut: Arc::default(),
        };
        let args = ["", "--source=ingress"].into_iter();
        let args = args.chain(is_picky.then_some("--ingress-class=kept"));
        let matches = Flags::augment_args(Command::new("")).get_matches_from(args);
        let sources = Sources::new(&Flags::from_arg_matches(&matches).unwrap()).unwrap();
        let settings = Settings {
            namespace: Zonewarden::NAMESPACE.into(),
            registry: Default::default(),
            identity,
            interval: INTERVAL,
            policy: Default::default(),
            shorthand: None,
        };
        let client = api::client(link.clone());
        let caches = Caches::new(&client, &settings, vec![Arc::new(link.clone())], sources);
        let caches = Arc::new(caches.unwrap());
        let ((stop, stopped), world) = (oneshot::channel(), world.clone());
        let task = tokio::spawn(async move {
            let stopped = async { drop(stopped.await) };
            let run = zonewarden_controllers::run(client, caches.clone(), settings, stopped);
            let has_crashed = tokio::select! {
                result = run => result.is_err(),
                () = caches.watch() => true,
            };
            if has_crashed {
                world.lock().breach = Some("a controller has crashed".into());
            }
        });
        Self {
            link,
            stop: Some(stop),
            task,
        }
    }

    pub fn is_dead(&self) -> bool {
        self.link.is_dead.load(Ordering::Relaxed)
    }

    /// SIGTERM, and a kill after the grace period.
    pub async fn terminate(&mut self) {
        self.stop = None;
        let _ = tokio::time::timeout(Duration::from_secs(30), &mut self.task).await;
    }
}

impl Drop for Replica {
    fn drop(&mut self) {
        self.link.is_dead.store(true, Ordering::Relaxed);
        self.task.abort();
    }
}
