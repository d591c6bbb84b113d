//! The built-in loops and workflows, from the files that define them.

use loopgen_ir::yaml::Document;
use loopgen_ir::{Template, workflow};

use super::page::{assert_page, code, files_in, table};

#[test]
fn the_built_in_loops_are_current() {
    let load = |(file, text): (String, String)| {
        let template = Template::load(&Document::new(&file, &text)).unwrap();
        (file.replace(".yaml", ""), template)
    };
    let mut all: Vec<_> = files_in("templates/loops").into_iter().map(load).collect();
    all.sort_by_key(|(_, template)| template.category);
    let mut body = "Add one with `loopgen apply --templates ID`, and read it whole with `loopgen \
                    templates show ID`. A first `apply` chooses those that are marked as \
                    recommended, if the project has the commands for them.\n"
        .to_owned();
    for group in all.chunk_by(|one, other| one.1.category == other.1.category) {
        let rows = group.iter().map(|(id, template)| {
            let checks = template.verification.checks.iter().map(|name| code(name));
            let mark = if template.recommended {
                " (recommended)"
            } else {
                ""
            };
            [
                code(id) + mark,
                template.goal.trim().to_owned(),
                checks.collect::<Vec<_>>().join(", "),
            ]
        });
        let rows = table(["Id", "Goal", "Checks"], rows);
        let mut heading = group[0].1.category.to_string();
        heading[..1].make_ascii_uppercase();
        body += &format!("\n## {heading}\n\n{rows}");
    }
    assert_page("built-in-loops", "Built-in loops", &body);
}

#[test]
fn the_built_in_workflows_are_current() {
    let mut body =
        "This is what `loopgen workflow show NAME` says of each. They name no engine or \
                    model, so any one installed agent can run them. Their prompts have been tested \
                    only against a scripted model.\n"
            .to_owned();
    for (file, text) in files_in("templates/workflows") {
        let name = file.replace(".yaml", "");
        let workflow = workflow::load(&name, &Document::new(&file, &text)).unwrap();
        let readback = workflow.readback();
        let steps = readback.steps.iter();
        let rows = steps.map(|step| [code(&step.name), step.sentences.join(" ")]);
        body += &format!(
            "\n## `{name}`\n\n{}\n\n{}\n{}\n",
            workflow.description.as_deref().unwrap(),
            table(["Step", "What happens"], rows),
            readback.budget
        );
    }
    assert_page("built-in-workflows", "Built-in workflows", &body);
}
