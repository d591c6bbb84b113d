//! The dashboards, inside the app.

use loopgen_ir::paths;
use serde_json::json;

use crate::error::Result;
use crate::web::view;
use crate::web::visit::{Reply, Visit};
use crate::{audit, clock};

pub(in crate::web) fn audit(visit: &Visit) -> Result<Reply> {
    let (ledger, now) = (visit.root().resolve(paths::LEDGER)?, clock::now()?);
    if !ledger.exists() {
        return view::page(visit, "no-evidence.html", json!({}));
    }
    let since = visit.given("since").map(|since| clock::parse_since(since, now)).transpose()?;
    let mut report = audit::aggregate(&[ledger], since)?;
    // Each is known by its path, which says nothing here, where there is only one.
    report.by_repository.iter_mut().for_each(|repository| repository.ledgers = vec![repository.name.clone()]);
    let mut context = report.dashboard_context(now);
    context["since"] = visit.field("since").into();
    view::page(visit, "evidence.html", context)
}
