//! The work queue that bounds and orders writes to the API server.
//!
//! Zones take turns, so none waits behind another's backlog. Within a zone, what DNS is waiting for
//! goes first. A job is queued once however often it is pushed, and never runs twice at a time.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};
use zonewarden_rules::ledger::Slot;
use zonewarden_rules::object::ObjectKey;
use zonewarden_rules::pace::{BACKLOG, Pace};

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub enum Job {
    /// Keep a built-in Provider as compiled in.
    Provider(ObjectKey),
    Class(ObjectKey),
    Zone(ObjectKey),
    /// Evaluate every source object. The key is only its place in the queue.
    Sources(ObjectKey),
    /// Decide again the sources' hosts in the domain that is the key's name.
    Domain(ObjectKey),
    /// Decide the claims on a name.
    Name(Slot),
    /// Store the provider controller's reports on the entries at a name.
    Reports(Slot),
}

/// From most to least urgent.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Lane {
    /// The last write before DNS can change.
    Proof,
    /// An earlier write on the way to DNS.
    Claim,
    Status,
    /// Status that would soon be outdated, unless the zone has come to a stop.
    Idle,
}

/// A job that is running.
pub struct Turn {
    pub job: Job,
    pub lane: Lane,
    /// When it started, if it is part of a backlog.
    paced: Option<Instant>,
}

#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    wakeup: Notify,
}

#[derive(Default)]
struct State {
    /// A job is large and a backlog is long, so this and the lanes share it.
    jobs: HashMap<Arc<Job>, Place>,
    groups: HashMap<ObjectKey, Group>,
    /// The groups that have queued jobs, in turn.
    turns: VecDeque<ObjectKey>,
    delayed: HashSet<(Job, Lane)>,
    pushes: u64,
    pace: Pace,
}

#[derive(Default)]
struct Place {
    /// For a running job, the lane that it goes back into.
    wanted: Option<Lane>,
    running: bool,
}

#[derive(Default)]
struct Group {
    /// May hold jobs that have since moved to a more urgent lane.
    lanes: [VecDeque<Arc<Job>>; 4],
    running: usize,
    running_urgent: usize,
}

impl Job {
    pub fn sources() -> Self {
        Self::Sources(ObjectKey::default())
    }

    pub fn domain(domain: &zonewarden_rules::name::Name) -> Self {
        Self::Domain(ObjectKey::global(domain.as_str()))
    }

    pub fn group(&self) -> &ObjectKey {
        match self {
            Self::Sources(key)
            | Self::Domain(key)
            | Self::Provider(key)
            | Self::Class(key)
            | Self::Zone(key) => key,
            Self::Name(slot) | Self::Reports(slot) => &slot.zone,
        }
    }
}

impl Lane {
    pub fn is_urgent(self) -> bool {
        self <= Self::Claim
    }
}

impl Group {
    fn is_busy(&self) -> bool {
        let urgent = &self.lanes[..=Lane::Claim as usize];
        self.running_urgent > 0 || urgent.iter().any(|lane| !lane.is_empty())
    }

    fn has_backlog(&self) -> bool {
        self.lanes.iter().map(VecDeque::len).sum::<usize>() > BACKLOG
    }

    fn has_queued(&self) -> bool {
        self.lanes.iter().any(|lane| !lane.is_empty())
    }
}

impl State {
    fn enqueue(&mut self, job: Arc<Job>, lane: Lane) {
        let group = self.groups.entry(job.group().clone()).or_default();
        if !group.has_queued() {
            self.turns.push_back(job.group().clone());
        }
        group.lanes[lane as usize].push_back(job);
    }

    fn take(&mut self, now: Instant) -> Option<Turn> {
        let is_held = self.pace.held_until(now.into_std()).is_some();
        loop {
            // A backlog that is passed over keeps its place.
            let may_start = |key| !is_held || !self.groups.get(key).is_some_and(Group::has_backlog);
            let first = self.turns.iter().position(may_start)?;
            let key = self.turns.remove(first)?;
            let group = self.groups.get_mut(&key)?;
            let paced = group.has_backlog().then_some(now);
            let lanes = [Lane::Proof, Lane::Claim, Lane::Status, Lane::Idle];
            let (job, lane) = lanes
                .into_iter()
                .find_map(|lane| Some((group.lanes[lane as usize].pop_front()?, lane)))?;
            let place = self
                .jobs
                .get_mut(&job)
                .filter(|place| !place.running && place.wanted == Some(lane));
            let is_due = place
                .map(|place| {
                    *place = Place {
                        wanted: None,
                        running: true,
                    }
                })
                .is_some();
            if is_due {
                group.running += 1;
                group.running_urgent += usize::from(lane.is_urgent());
            }
            if group.has_queued() {
                self.turns.push_back(key);
            } else {
                self.tidy(&key);
            }
            if is_due {
                if paced.is_some() {
                    self.pace.start(now.into_std());
                }
                let job = Job::clone(&job);
                return Some(Turn { job, lane, paced });
            }
        }
    }

    fn tidy(&mut self, key: &ObjectKey) {
        if self
            .groups
            .get(key)
            .is_some_and(|group| group.running == 0 && !group.has_queued())
        {
            self.groups.remove(key);
        }
    }
}

impl Queue {
    pub fn push(&self, job: Job, lane: Lane) {
        self.push_locked(&mut self.state.lock(), job, lane);
    }

    fn push_locked(&self, state: &mut State, job: Job, lane: Lane) {
        state.pushes += 1;
        let place = state.jobs.entry(Arc::new(job));
        let job = place.key().clone();
        let place = place.or_default();
        if place.wanted.is_some_and(|wanted| wanted <= lane) {
            return;
        }
        place.wanted = Some(lane);
        if !place.running {
            state.enqueue(job, lane);
            self.wakeup.notify_one();
        }
    }

    /// Pushes the job later, unless that is already arranged.
    pub fn push_after(self: &Arc<Self>, delay: Duration, job: Job, lane: Lane) {
        if self.state.lock().delayed.insert((job.clone(), lane)) {
            let queue = Arc::downgrade(self);
            tokio::spawn(async move {
                tokio::time::sleep(delay).await;
                if let Some(queue) = queue.upgrade() {
                    // In one step, or the queue would look empty in between.
                    let mut state = queue.state.lock();
                    state.delayed.remove(&(job.clone(), lane));
                    queue.push_locked(&mut state, job, lane);
                }
            });
        }
    }

    /// The next job, which the caller must hand to [`Queue::finish`].
    pub async fn pop(&self) -> Turn {
        loop {
            let woken = self.wakeup.notified();
            let held_until = {
                let (mut state, now) = (self.state.lock(), Instant::now());
                if let Some(next) = state.take(now) {
                    // Wakeups do not add up, so pass one on in case there is more.
                    self.wakeup.notify_one();
                    return next;
                }
                let until = state.pace.held_until(now.into_std());
                until.filter(|_| !state.turns.is_empty())
            };
            match held_until {
                Some(until) => drop(timeout_at(until.into(), woken).await),
                None => woken.await,
            }
        }
    }

    pub fn finish(&self, Turn { job, lane, .. }: &Turn) {
        let mut state = self.state.lock();
        if let Some(group) = state.groups.get_mut(job.group()) {
            group.running -= 1;
            group.running_urgent -= usize::from(lane.is_urgent());
        }
        if let Some((
            job,
            Place {
                wanted: Some(again),
                ..
            },
        )) = state.jobs.remove_entry(job)
        {
            let place = Place {
                wanted: Some(again),
                running: false,
            };
            state.jobs.insert(job.clone(), place);
            state.enqueue(job, again);
            self.wakeup.notify_one();
        }
        state.tidy(job.group());
    }

    /// Lets the pace learn from a job that has just ended. Without that, backlogs run at full speed.
    pub fn time(&self, turn: &Turn) {
        if let Some(started) = turn.paced {
            let pace = &mut self.state.lock().pace;
            pace.end(started.into_std(), Instant::now().into_std());
        }
    }

    /// Whether no job is queued or running, and none is delayed but those that are `excused`.
    pub fn is_empty_but(&self, excused: impl Fn(&Job) -> bool) -> bool {
        let state = self.state.lock();
        state.jobs.is_empty() && state.delayed.iter().all(|(job, _)| excused(job))
    }

    /// How many jobs were ever pushed.
    pub fn pushes(&self) -> u64 {
        self.state.lock().pushes
    }

    /// Whether more of a zone's changes are on their way through the ledger.
    pub fn is_busy(&self, zone: &ObjectKey) -> bool {
        let state = self.state.lock();
        state.groups.get(zone).is_some_and(Group::is_busy)
    }

    pub fn is_any_busy(&self) -> bool {
        self.state.lock().groups.values().any(Group::is_busy)
    }
}

#[cfg(test)]
mod tests {
    use zonewarden_rules::name::Name;
    use zonewarden_rules::pace::{SPRINT, STRETCH};

    use super::*;

    fn job(zone: &str, name: &str) -> Job {
        Job::Name(Slot {
            zone: ObjectKey::global(zone),
            name: Name::from_dotted(name),
        })
    }

    fn drain(queue: &Queue) -> Vec<Job> {
        let next = || queue.state.lock().take(Instant::now());
        std::iter::from_fn(next)
            .inspect(|turn| queue.finish(turn))
            .map(|turn| turn.job)
            .collect()
    }

    #[test]
    fn a_zone_does_not_wait_behind_the_backlog_of_another() {
        let queue = Queue::default();
        for name in ["a", "b", "c"] {
            queue.push(job("busy", name), Lane::Proof);
        }
        queue.push(job("quiet", "a"), Lane::Status);
        assert_eq!(drain(&queue)[1], job("quiet", "a"));
    }

    /// A backlog in each zone, just after a sprint of slow jobs.
    async fn after_sprint(zones: &[&str]) -> Queue {
        let queue = Queue::default();
        for zone in zones {
            for name in 0..2 * BACKLOG {
                queue.push(job(zone, &name.to_string()), Lane::Claim);
            }
        }
        for _ in 0..SPRINT {
            let turn = queue.pop().await;
            tokio::time::sleep(Duration::from_millis(32)).await;
            queue.time(&turn);
            queue.finish(&turn);
        }
        queue
    }

    /// How long it takes to start five jobs that do not end.
    async fn five_starts(queue: &Queue) -> Duration {
        let start = Instant::now();
        for _ in 0..5 {
            queue.pop().await;
        }
        start.elapsed()
    }

    #[tokio::test(start_paused = true)]
    async fn backlogs_keep_one_pace_until_the_next_sprint() {
        for zones in [&["a"][..], &["a", "b", "c"]] {
            let queue = after_sprint(zones).await;
            assert_eq!(five_starts(&queue).await, Duration::from_millis(50));
            tokio::time::sleep(STRETCH).await;
            assert_eq!(five_starts(&queue).await, Duration::ZERO);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_zone_with_no_backlog_is_not_paced() {
        let queue = after_sprint(&["busy"]).await;
        let jobs = [job("quiet", "a"), job("quiet", "b")];
        for job in jobs.clone() {
            queue.push(job, Lane::Status);
        }
        assert_eq!(drain(&queue), jobs);
    }

    #[tokio::test(start_paused = true)]
    async fn paced_backlogs_take_turns_beside_a_zone_that_always_has_work() {
        let queue = after_sprint(&["a", "b"]).await;
        for name in 0..BACKLOG {
            queue.push(job("steady", &name.to_string()), Lane::Claim);
        }
        let mut paced = Vec::new();
        for _ in 0..4 {
            tokio::time::sleep(Duration::from_millis(10)).await;
            for _ in 0..3 {
                let turn = queue.pop().await;
                paced.extend(turn.paced.map(|_| turn.job.group().name.to_string()));
            }
        }
        assert_eq!(paced, ["a", "b", "a", "b"]);
    }

    #[test]
    fn a_job_runs_once_in_its_most_urgent_lane() {
        let queue = Queue::default();
        queue.push(job("z", "a"), Lane::Status);
        queue.push(job("z", "b"), Lane::Status);
        queue.push(job("z", "b"), Lane::Claim);
        queue.push(job("z", "b"), Lane::Idle);
        assert!(queue.is_busy(&ObjectKey::global("z")));
        assert_eq!(drain(&queue), [job("z", "b"), job("z", "a")]);
        assert!(queue.state.lock().groups.is_empty());
    }

    #[test]
    fn a_job_pushed_while_it_runs_runs_again_afterwards() {
        let queue = Queue::default();
        queue.push(job("z", "a"), Lane::Claim);
        let running = queue.state.lock().take(Instant::now()).unwrap();
        queue.push(job("z", "a"), Lane::Claim);
        assert!(drain(&queue).is_empty());
        queue.finish(&running);
        assert_eq!(drain(&queue), [running.job]);
    }
}
