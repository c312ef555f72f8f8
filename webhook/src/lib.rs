//! The admission server: decode a review, ask the rules, answer.

mod registration;
mod review;
mod router;
mod server;

use async_trait::async_trait;
use zonewarden_rules::admission::{Source, World};

pub use registration::configuration;
pub use router::{MAX_REVIEW, PATH, describe_metrics, router};
pub use server::serve;

/// Caches of the cluster that can be made to catch up.
#[async_trait]
pub trait Cluster: World + Send + Sync + 'static {
    /// Reads one object from the API server, so that the caches have it as it is now.
    async fn refresh(&self, source: &Source) -> Result<(), String>;
}
