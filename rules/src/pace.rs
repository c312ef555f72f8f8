//! How fast backlogs may write, so that the API server has room left for other zones' changes.
//!
//! No fixed rate suits both a small API server and a large one. So backlogs sprint, to learn what it
//! can take, and then go slower for a stretch. How much slower is counted in clients: one client
//! sends each request as soon as the last is answered.

use std::time::{Duration, Instant};

/// Jobs that run at once, and so the most writes that wait on the API server.
pub const CONCURRENCY: u32 = 16;
/// A zone with more queued jobs than this has a backlog. All backlogs keep one [`Pace`].
pub const BACKLOG: usize = 256;
/// The jobs that are timed at full speed.
pub const SPRINT: usize = 64;
/// The clients that backlogs leave room for. A sprint is over before the API server collects its
/// garbage, so it overstates what can be kept up.
const ROOM: f64 = 2.0;
/// The clients' worth that backlogs get in any case.
const LEAST: f64 = 0.4;
/// The time between two sprints, and so the most that a misleading one can cost.
pub const STRETCH: Duration = Duration::from_secs(5);
/// A job that ends sooner has made no request.
const ROUND_TRIP: Duration = Duration::from_micros(500);
/// A timer may fire this late, and the next starts make up for that.
const SLACK: Duration = Duration::from_millis(2);

#[derive(Default)]
pub struct Pace {
    /// What each job of this sprint or stretch took.
    times: Vec<Duration>,
    /// What a job takes that does not have to wait, going by the last stretch.
    unhindered: Option<Duration>,
    stretch: Option<Stretch>,
}

struct Stretch {
    /// The time between two starts.
    gap: Duration,
    next: Instant,
    until: Instant,
}

impl Pace {
    /// Until when no job of a backlog may start.
    pub fn held_until(&self, now: Instant) -> Option<Instant> {
        let stretch = self.stretch.as_ref()?;
        Some(stretch.next.min(stretch.until)).filter(|time| *time > now)
    }

    pub fn start(&mut self, now: Instant) {
        if self.stretch.take_if(|it| it.until <= now).is_some() {
            // With fewer, the backlog ended early, and they ran beside its last, unpaced jobs.
            let is_telling = self.times.len() >= CONCURRENCY as usize;
            self.unhindered = self.take_percentile(10).filter(|_| is_telling);
        }
        if let Some(stretch) = &mut self.stretch {
            let lateness = now.saturating_duration_since(stretch.next);
            stretch.next += stretch.gap + lateness.saturating_sub(SLACK);
        }
    }

    pub fn end(&mut self, started: Instant, now: Instant) {
        let took = now.saturating_duration_since(started);
        // A job that is left over from the sprint says nothing about the stretch.
        let predates = |stretch: &Stretch| started + STRETCH < stretch.until;
        if took < ROUND_TRIP {
            if let Some(stretch) = &mut self.stretch {
                stretch.next = stretch.next.checked_sub(stretch.gap).unwrap_or(now);
            }
        } else if !self.stretch.as_ref().is_some_and(predates) {
            self.times.push(took);
        }
        if self.stretch.is_none()
            && self.times.len() >= SPRINT
            && let Some(median) = self.take_percentile(50)
        {
            // From the jobs' own times, as the sprint may span a lull between two backlogs.
            let full_speed = f64::from(CONCURRENCY) / median.as_secs_f64();
            // Until a stretch has shown more, the API server counts as having no room to spare.
            let client = self
                .unhindered
                .map_or(full_speed / ROOM, |it| it.as_secs_f64().recip());
            let rate = (full_speed - ROOM * client).max(LEAST * client);
            let gap = Duration::from_secs_f64(rate.recip());
            self.stretch = Some(Stretch {
                gap,
                next: now + gap,
                until: now + STRETCH,
            });
        }
    }

    fn take_percentile(&mut self, percent: usize) -> Option<Duration> {
        let mut times = std::mem::take(&mut self.times);
        times.sort_unstable();
        times.get(times.len() * percent / 100).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MILLI: Duration = Duration::from_millis(1);

    /// A backlog that never ends, and a clock.
    struct Backlog {
        pace: Pace,
        now: Instant,
    }

    impl Backlog {
        fn new() -> Self {
            Self {
                pace: Pace::default(),
                now: Instant::now(),
            }
        }

        fn run(&mut self, took: Duration) {
            self.pace.start(self.now);
            self.pace.end(self.now - took, self.now);
        }

        fn is_held(&self) -> bool {
            self.pace.held_until(self.now).is_some()
        }

        /// Waits for the next sprint, and runs it with jobs that take so many milliseconds.
        fn sprint(&mut self, millis: impl Fn(usize) -> u32) {
            self.now += STRETCH;
            for job in 0..SPRINT {
                assert!(!self.is_held());
                self.run(millis(job) * MILLI);
            }
            assert!(self.is_held());
        }

        /// Runs jobs of so many milliseconds for a second, on a timer that ticks each millisecond.
        #[track_caller]
        fn assert_rate(&mut self, millis: u32, expected: u32) {
            let mut starts: u32 = 0;
            for _ in 0..1000 {
                self.now += MILLI;
                while !self.is_held() {
                    self.run(millis * MILLI);
                    starts += 1;
                }
            }
            assert!(starts.abs_diff(expected) <= 1, "{starts} a second");
        }
    }

    #[test]
    fn a_server_that_is_no_slower_under_load_loses_only_two_clients_of_sixteen() {
        let mut backlog = Backlog::new();
        backlog.sprint(|_| 4);
        backlog.assert_rate(4, 800);
        backlog.sprint(|_| 4);
        backlog.assert_rate(4, 3500);
    }

    #[test]
    fn a_server_with_no_room_gets_less_than_one_client() {
        let mut backlog = Backlog::new();
        backlog.sprint(|_| 20);
        backlog.assert_rate(2, 160);
        for millis in [20, 60] {
            backlog.sprint(|_| millis);
            backlog.assert_rate(2, 200);
        }
    }

    #[test]
    fn a_lull_saves_up_no_burst() {
        let mut backlog = Backlog::new();
        backlog.sprint(|_| 20);
        backlog.now += 3000 * MILLI;
        backlog.assert_rate(2, 160);
    }

    #[test]
    fn a_slow_sprint_is_forgotten_after_one_stretch() {
        let mut backlog = Backlog::new();
        backlog.sprint(|_| 300_000);
        backlog.sprint(|_| 20);
        backlog.assert_rate(2, 160);
    }

    #[test]
    fn a_backlog_that_ends_soon_after_its_sprint_does_not_speed_up_the_next() {
        for paced in [0, 3] {
            let mut backlog = Backlog::new();
            backlog.sprint(|_| 20);
            backlog.now += 10 * MILLI;
            for _ in 1..CONCURRENCY {
                backlog.pace.end(backlog.now - 20 * MILLI, backlog.now);
            }
            for _ in 0..paced {
                backlog.now += 20 * MILLI;
                backlog.run(20 * MILLI);
            }
            backlog.sprint(|_| 20);
            backlog.assert_rate(2, 160);
        }
    }

    #[test]
    fn a_stall_that_holds_up_every_running_job_does_not_set_the_pace() {
        let mut backlog = Backlog::new();
        backlog.sprint(|job| if job < CONCURRENCY as usize { 3000 } else { 20 });
        backlog.assert_rate(2, 160);
    }

    #[test]
    fn jobs_that_make_no_request_are_neither_timed_nor_held() {
        let mut backlog = Backlog::new();
        for _ in 0..2 * SPRINT {
            backlog.run(ROUND_TRIP / 2);
        }
        backlog.sprint(|_| 20);
        backlog.now += 7 * MILLI;
        for _ in 0..10 {
            assert!(!backlog.is_held());
            backlog.run(ROUND_TRIP / 2);
        }
    }
}
