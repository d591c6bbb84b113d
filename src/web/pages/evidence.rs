//! The dashboards, inside the app.

use jiff::Timestamp;
use loopgen_ir::paths;
use serde_json::{Value, json};

use crate::error::Result;
use crate::team::Team;
use crate::web::view;
use crate::web::visit::{Reply, Visit};
use crate::{audit, clock};

pub(in crate::web) fn audit(visit: &Visit) -> Result<Reply> {
    let (ledger, now) = (visit.root().resolve(paths::LEDGER)?, clock::now()?);
    if !ledger.exists() {
        return view::page(visit, "no-evidence.html", json!({ "source": "audit" }));
    }
    let mut report = audit::aggregate(&[ledger], since(visit, now)?, None)?;
    // Each is known by its path, which says nothing here, where there is only one.
    report.by_repository.iter_mut().for_each(|repository| repository.ledgers = vec![repository.name.clone()]);
    dashboard(visit, "audit", report.dashboard_context(now))
}

pub(in crate::web) fn team(visit: &Visit) -> Result<Reply> {
    let (Some(team), now) = (Team::current()?, clock::now()?) else {
        return view::page(visit, "no-evidence.html", json!({ "source": "team" }));
    };
    dashboard(visit, "team", team.report(since(visit, now)?)?.dashboard_context(now))
}

fn dashboard(visit: &Visit, source: &str, mut context: Value) -> Result<Reply> {
    (context["source"], context["since"]) = (source.into(), visit.field("since").into());
    view::page(visit, "evidence.html", context)
}

fn since(visit: &Visit, now: Timestamp) -> Result<Option<Timestamp>> {
    visit.given("since").map(|since| clock::parse_since(since, now)).transpose()
}
