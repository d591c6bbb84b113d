//! What one launch knows: its token, and the projects that have been opened in it.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use uuid::Uuid;

use super::ticket::Ticket;
use crate::base::error::Result;
use crate::base::fs::Root;
use crate::base::memo::locked;
use crate::project::demo::Demo;

pub(super) struct App {
    pub(super) token: String,
    /// What `--host` said, and the address that it stands for.
    pub(super) host: (String, IpAddr),
    sites: Mutex<Vec<Arc<Site>>>,
    /// Until the browser has used it.
    ticket: Mutex<Option<Ticket>>,
}

/// One project's pages. Each has addresses of its own, so a tab never acts on a project that
/// another tab has opened.
pub(super) struct Site {
    pub(super) root: Root,
    /// `/TOKEN/PROJECT`.
    pub(super) base: String,
    demo: Option<Demo>,
}

impl App {
    pub(super) fn new(host: &str, address: IpAddr) -> Self {
        Self {
            token: Uuid::new_v4().simple().to_string(),
            host: (host.to_owned(), address),
            sites: Mutex::default(),
            ticket: Mutex::default(),
        }
    }

    pub(super) fn issue(&self, ticket: Ticket) {
        *locked(&self.ticket) = Some(ticket);
    }

    /// Uses the ticket up, and returns where it leads. A stranger's try leaves it for the browser.
    pub(super) fn redeem(&self, secret: &str, peer: SocketAddr) -> Option<String> {
        locked(&self.ticket)
            .take_if(|ticket| ticket.admits(secret, peer, Instant::now()))
            .map(|ticket| ticket.target)
    }

    pub(super) fn open(&self, root: Root) -> Arc<Site> {
        self.find(|site| site.root == root)
            .unwrap_or_else(|| self.add(root, None))
    }

    pub(super) fn open_demo(&self) -> Result<Arc<Site>> {
        match self.find(Site::is_demo) {
            Some(site) => Ok(site),
            None => Demo::unpack().map(|demo| self.add(demo.root.clone(), Some(demo))),
        }
    }

    /// The first site that `is_wanted`. The one that the app was started in comes first.
    pub(super) fn find(&self, is_wanted: impl Fn(&Site) -> bool) -> Option<Arc<Site>> {
        locked(&self.sites)
            .iter()
            .find(|site| is_wanted(site))
            .cloned()
    }

    fn add(&self, root: Root, demo: Option<Demo>) -> Arc<Site> {
        let mut sites = locked(&self.sites);
        let mut base = format!(
            "/{}/{}",
            self.token,
            root.name()
                .replace(|c: char| !c.is_ascii_alphanumeric(), "-")
        );
        while sites.iter().any(|site| site.base == base) {
            base.push('2');
        }
        let site = Arc::new(Site { root, base, demo });
        sites.push(Arc::clone(&site));
        site
    }
}

impl Site {
    pub(super) fn is_demo(&self) -> bool {
        self.demo.is_some()
    }
}
