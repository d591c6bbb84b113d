//! The inputs of the GitHub Action, from its own definition.

use indexmap::IndexMap;
use serde::Deserialize;

use super::page::{assert_page, code, read, table};

#[derive(Deserialize)]
struct Action {
    description: String,
    inputs: IndexMap<String, Input>,
}

#[derive(Deserialize)]
struct Input {
    description: String,
    default: String,
}

#[test]
fn the_inputs_of_the_action_are_current() {
    let text = read(".github/actions/audit-check/action.yml");
    let action: Action = serde_saphyr::from_str(&text).unwrap();
    let rows = action.inputs.into_iter().map(|(name, input)| {
        let default = (!input.default.is_empty()).then(|| code(&input.default));
        [code(&name), default.unwrap_or_default(), input.description]
    });
    let body = format!(
        "{}\n\n[Gate pull requests](../how-to/merge-gate.md#in-ci) shows its use.\n\n{}",
        action.description,
        table(["Input", "Default", "Meaning"], rows)
    );
    assert_page("github-action", "The GitHub Action", &body);
}
