//! What all parties to one story share, and the faults between them.

use std::fmt::Display;
use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use fastrand::Rng;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use crate::{api, books::Books};

pub type Shared = Arc<Mutex<World>>;

pub struct World {
    pub rng: Rng,
    pub api: api::State,
    pub books: Books,
    pub weather: Weather,
    /// The replica that makes this many more writes dies just after the last.
    pub doom: Option<u32>,
    pub trace: Vec<String>,
    /// The first promise that was broken.
    pub breach: Option<String>,
    start: Option<Instant>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Weather {
    /// The most that a request, a reply or a watch event is delayed, in milliseconds.
    pub delay: u64,
    /// How many requests in a hundred are lost, and how many replies.
    pub loss: u32,
}

/// One process's way to the outside.
#[derive(Clone)]
pub struct Link {
    pub world: Shared,
    pub is_dead: Arc<AtomicBool>,
    /// From the API server only.
    pub is_cut: Arc<AtomicBool>,
}

pub enum Lost {
    Request,
    Reply,
}

impl World {
    pub fn new(seed: u64) -> Shared {
        Arc::new(Mutex::new(Self {
            rng: Rng::with_seed(seed),
            api: api::State::default(),
            books: Books::default(),
            weather: Weather::default(),
            doom: None,
            trace: Vec::new(),
            breach: None,
            start: None,
        }))
    }

    pub fn note(&mut self, what: impl Display) {
        let time = self.start.get_or_insert_with(Instant::now).elapsed();
        self.trace
            .push(format!("{:8.3} {what}", time.as_secs_f64()));
    }
}

impl Link {
    pub async fn delay(&self) {
        let millis = {
            let world = &mut *self.world.lock();
            world.rng.u64(..=world.weather.delay)
        };
        sleep(Duration::from_millis(1 + millis)).await;
        if self.is_dead.load(Ordering::Relaxed) {
            pending().await
        }
    }

    pub fn is_unlucky(&self) -> bool {
        let world = &mut *self.world.lock();
        world.rng.u32(..100) < world.weather.loss
    }

    /// Carries a request there and its reply back.
    pub async fn call<T>(
        &self,
        is_write: bool,
        serve: impl FnOnce(&mut World) -> T,
    ) -> Result<T, Lost> {
        self.delay().await;
        if self.is_unlucky() {
            return Err(Lost::Request);
        }
        let reply = {
            let world = &mut *self.world.lock();
            let reply = serve(world);
            if is_write && let Some(left) = world.doom {
                world.doom = left.checked_sub(1);
                if left == 0 {
                    world.note("the writer dies");
                    self.is_dead.store(true, Ordering::Relaxed);
                }
            }
            reply
        };
        self.delay().await;
        if !self.is_unlucky() {
            return Ok(reply);
        } else if is_write {
            self.world.lock().note("a reply is lost");
        }
        Err(Lost::Reply)
    }
}
