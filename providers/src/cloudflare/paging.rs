//! Reads every page of a list, or fails. The pages are no snapshot: a removal moves a later item
//! onto a page that was read already, and an addition elsewhere hides that from the count.

use std::collections::HashSet;

use serde::de::DeserializeOwned;

use super::client::{Client, PageInfo};
use crate::Error;

const ATTEMPTS: usize = 3;
/// More pages than this are taken for a fault, so that a listing always ends.
const MAX_PAGES: usize = 1000;

pub trait Item: DeserializeOwned {
    fn id(&self) -> &str;
}

pub struct Listing<'a> {
    pub client: &'a Client,
    pub path: &'a str,
    /// The filters and `per_page`. Cloudflare may give fewer than that, and says so.
    pub query: &'a [(&'a str, &'a str)],
}

impl Listing<'_> {
    /// The items, and how many requests one such listing takes.
    pub async fn all<T: Item>(&self) -> Result<(Vec<T>, usize), Error> {
        for _ in 0..ATTEMPTS {
            if let Some(listed) = self.attempt().await? {
                return Ok(listed);
            }
        }
        let message = "Cloudflare's list is incomplete, or keeps changing while it is read";
        Err(Error::Unavailable(message.into()))
    }

    async fn attempt<T: Item>(&self) -> Result<Option<(Vec<T>, usize)>, Error> {
        let (first, info) = self.page(1).await?;
        let mut pages = vec![first];
        for number in 2..=info.total_pages {
            match self.page(number).await? {
                (items, now) if now == info && !items.is_empty() => pages.push(items),
                _ => return Ok(None),
            }
        }
        if ids(pages.iter().flatten()).len() != info.total_count {
            return Ok(None);
        }
        // If the earlier pages are as they were, nothing has slipped past.
        for (number, before) in (1..).zip(&pages[..pages.len() - 1]) {
            let (items, _) = self.page::<T>(number).await?;
            if ids(&items) != ids(before) {
                return Ok(None);
            }
        }
        let requests = 2 * pages.len() - 1;
        let items: Vec<T> = pages.into_iter().flatten().collect();
        Ok((items.len() == info.total_count).then_some((items, requests)))
    }

    async fn page<T: Item>(&self, number: usize) -> Result<(Vec<T>, PageInfo), Error> {
        let number = number.to_string();
        let query = [self.query, &[("page", &number)]].concat();
        let reply = self.client.get(self.path, &query).await?;
        let info = reply.result_info.filter(|i| i.total_pages <= MAX_PAGES);
        let unbounded = || Error::Unavailable("Cloudflare's list has no end in sight".into());
        Ok((reply.result, info.ok_or_else(unbounded)?))
    }
}

fn ids<'a, T: Item + 'a>(items: impl IntoIterator<Item = &'a T>) -> HashSet<&'a str> {
    items.into_iter().map(T::id).collect()
}
