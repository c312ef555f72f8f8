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

/// A zone with more queued jobs than this has a backlog.
const BACKLOG: usize = 64;
/// A backlog can keep a small API server so busy that every write is slow, the users' own too. Changes
/// tend to come in a series, so for this long after one in another zone, a backlog is paced.
const RIGHT_OF_WAY: Duration = Duration::from_secs(2);
/// The time between the starts of a paced backlog's jobs. A bound on jobs that run at once would
/// instead slow it most where the API server is far away, and has room to spare.
const PACE: Duration = Duration::from_millis(5);
/// A job that ends sooner has made no request, so the next need not wait.
const ROUND_TRIP: Duration = Duration::from_micros(500);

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
    /// Until when backlogs give way, and to which zone.
    right_of_way: Option<(Instant, ObjectKey)>,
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
    /// The last job to start and when it did, unless it made no request.
    started: Option<(Arc<Job>, Instant)>,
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

    /// Until when a zone must start no job.
    fn held_until(&self, key: &ObjectKey, now: Instant) -> Option<Instant> {
        let (until, _) = self.right_of_way.as_ref().filter(|(_, zone)| zone != key)?;
        let group = self.groups.get(key).filter(|group| group.has_backlog())?;
        let (_, start) = group.started.as_ref()?;
        Some((*start + PACE).min(*until)).filter(|time| *time > now)
    }

    fn take(&mut self, now: Instant) -> Option<(Job, Lane)> {
        let mut passed = 0;
        while passed < self.turns.len() {
            let key = self.turns.pop_front()?;
            if self.held_until(&key, now).is_some() {
                self.turns.push_back(key);
                passed += 1;
                continue;
            }
            let group = self.groups.get_mut(&key)?;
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
                group.started = Some((job.clone(), now));
            }
            if group.has_queued() {
                self.turns.push_back(key);
            } else {
                self.tidy(&key);
            }
            if is_due {
                return Some((Job::clone(&job), lane));
            }
            passed = 0;
        }
        None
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
    pub async fn pop(&self) -> (Job, Lane) {
        loop {
            let woken = self.wakeup.notified();
            let held_until = {
                let (mut state, now) = (self.state.lock(), Instant::now());
                if let Some(next) = state.take(now) {
                    // Wakeups do not add up, so pass one on in case there is more.
                    self.wakeup.notify_one();
                    return next;
                }
                let held = state.turns.iter();
                held.filter_map(|key| state.held_until(key, now)).min()
            };
            match held_until {
                Some(until) => drop(timeout_at(until, woken).await),
                None => woken.await,
            }
        }
    }

    pub fn finish(&self, job: &Job, lane: Lane) {
        let mut state = self.state.lock();
        if let Some(group) = state.groups.get_mut(job.group()) {
            group.running -= 1;
            group.running_urgent -= usize::from(lane.is_urgent());
            group
                .started
                .take_if(|(last, start)| **last == *job && start.elapsed() < ROUND_TRIP);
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

    /// A zone's ledger has been written. Unless that was part of a backlog, other zones' are paced.
    pub fn note_change(&self, zone: &ObjectKey) {
        let mut state = self.state.lock();
        if !state.groups.get(zone).is_some_and(Group::has_backlog) {
            state.right_of_way = Some((Instant::now() + RIGHT_OF_WAY, zone.clone()));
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
            .inspect(|(job, lane)| queue.finish(job, *lane))
            .map(|(job, _)| job)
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

    /// A backlog in one zone, just after a change in `zone`.
    fn backlog_after(zone: &str) -> Queue {
        let queue = Queue::default();
        queue.note_change(&ObjectKey::global(zone));
        for name in 0..2 * BACKLOG {
            queue.push(job("busy", &name.to_string()), Lane::Claim);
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
    async fn a_backlog_is_paced_after_a_change_elsewhere_and_then_speeds_up_again() {
        let queue = backlog_after("quiet");
        assert_eq!(five_starts(&queue).await, 4 * PACE);
        queue.push(job("quiet", "b"), Lane::Claim);
        assert_eq!(drain(&queue), [job("quiet", "b")]);
        tokio::time::sleep(RIGHT_OF_WAY).await;
        assert_eq!(five_starts(&queue).await, Duration::ZERO);
    }

    #[tokio::test(start_paused = true)]
    async fn a_backlog_is_not_paced_for_its_own_changes_or_for_jobs_that_change_nothing() {
        let queue = backlog_after("busy");
        queue.pop().await;
        queue.push(job("parent", "a"), Lane::Claim);
        assert_eq!(five_starts(&queue).await, Duration::ZERO);
    }

    #[tokio::test(start_paused = true)]
    async fn the_end_of_a_slow_job_does_not_lift_the_pace() {
        let queue = backlog_after("quiet");
        let (slow, lane) = queue.pop().await;
        queue.pop().await;
        queue.finish(&slow, lane);
        assert_eq!(five_starts(&queue).await, 5 * PACE);
    }

    #[tokio::test(start_paused = true)]
    async fn jobs_that_make_no_request_are_not_paced() {
        assert_eq!(drain(&backlog_after("quiet")).len(), 2 * BACKLOG);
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
        let (running, lane) = queue.state.lock().take(Instant::now()).unwrap();
        queue.push(job("z", "a"), Lane::Claim);
        assert!(drain(&queue).is_empty());
        queue.finish(&running, lane);
        assert_eq!(drain(&queue), [running]);
    }
}
