//! The same work for Zonewarden and for a peer, on a fake of Route 53.
//!
//! A peer takes part if its variables are set. Each program gets a cluster and a fake of its own.

mod admission;
mod arena;
mod dns_api;
mod external_dns;
mod ingresses;
mod record_sets;

use std::time::Duration;

use crate::measure::{Table, mib, millis, seconds};
pub use admission::run as admission;
pub use dns_api::isolate;
pub use ingresses::{limited, unlimited, with_dns_records};
pub use record_sets::run as record_sets;

/// One measurement. The lead is the ratio of two `cost`s.
struct Figure {
    measure: &'static str,
    cost: f64,
    text: String,
}

impl Figure {
    fn time(measure: &'static str, time: Duration) -> Self {
        let show = if time.as_secs() > 0 { seconds } else { millis };
        Self::new(measure, time.as_secs_f64(), show(time))
    }

    fn count(measure: &'static str, count: usize) -> Self {
        Self::new(measure, count as f64, count.to_string())
    }

    fn peak(amount: f64) -> Self {
        Self::new("Peak memory", amount, mib(amount))
    }

    fn new(measure: &'static str, cost: f64, text: String) -> Self {
        Self {
            measure,
            cost,
            text,
        }
    }
}

/// A program's name, and its figures.
type Column = (String, Vec<Figure>);

/// Puts the columns side by side. Each of `theirs` has our lead over it, for each of `ours`.
fn compare(ours: &[Column], theirs: &[Column]) -> Table {
    let all = || ours.iter().chain(theirs);
    let mut table = Table::headed(all().map(|(name, _)| name.clone()));
    for (row, first) in ours[0].1.iter().enumerate() {
        let against = |(_, figures): &Column| {
            let lead = |(_, own): &Column| format!("{:.1}x", figures[row].cost / own[row].cost);
            let leads: Vec<String> = ours.iter().map(lead).collect();
            format!("{} ({})", figures[row].text, leads.join(", "))
        };
        let own = ours.iter().map(|(_, figures)| figures[row].text.clone());
        table.cells(first.measure, own.chain(theirs.iter().map(against)));
    }
    table
}
