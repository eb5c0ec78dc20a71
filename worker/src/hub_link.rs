//! A thread's link to the hub, which shares out the search of a hard row among threads. Messages
//! are encoded here, since the coordinator passes them on as bytes.

use std::sync::Arc;

use gamesweep_games::solve::{HubLink, Reply, Report};

use crate::threads::Link;

pub(crate) struct ThroughCoordinator<L>(pub Arc<L>);

impl<L: Link> HubLink for ThroughCoordinator<L> {
    fn exchange(&self, report: Report) -> Option<Reply> {
        let reply = self.0.exchange(postcard::to_stdvec(&report).ok()?)?;
        postcard::from_bytes(&reply).ok()
    }
}
