"""Workflows in Chromium: the builder's controls and guards, their files, and drafts."""

import re
from typing import Any

import pytest
from harness import World
from playwright.sync_api import expect

from web.app import App
from web.crew import Crew

FOLDER = ".loopgen/workflows"
ASKING = """# Ours.
version: 1
steps:
  work: { agent: claude, model: opus }
  test: { check: all }
  ask:
    gate: |
      Is it good?
      Say why.
"""
WRITER = r"""
until [ -f ~/go ]; do sleep 0.05; done
say='Name: tidy\n```yaml\nversion: 1\nsteps:\n  sweep: { agent: auto }\n```'
"""


def select(app: App, step: str) -> None:
    app.page.locator(f"#station-edit-{step}").click()
    expect(app.page.get_by_label("The step's name")).to_have_value(step)
    expect(app.button("Remove step")).to_be_enabled()


def save(app: App) -> None:
    app.page.get_by_role("button", name="Save", exact=True).click()


def saved(app: App, name: str) -> Any:
    """Waits for a save, and reads the workflow back with the command line."""
    app.page.wait_for_url(f"**/{name}?saved=1")
    return app.world.loopgen("workflow", "show", name, "--json").exits(0).json()["workflow"]


def forget_failed_requests(app: App) -> None:
    assert app.complaints and all("ERR_FAILED" in line for line in app.complaints), app.complaints
    app.complaints.clear()


@pytest.mark.usefixtures("crew", "width")
def test_a_built_in_is_changed_safely_and_then_renamed_reset_and_removed(app: App, world: World) -> None:
    page = app.page
    world.write({f"{FOLDER}/scratch copy.yaml": ASKING})
    (world.project / FOLDER / "latin.yaml").write_bytes("# café\nversion: 1\n".encode("latin-1"))
    app.start()
    app.follow("New task")
    expect(page.get_by_role("radio", name="scratch copy")).to_be_disabled()
    app.follow("Workflows")
    expect(page.get_by_text("It does not load")).to_have_count(2)
    app.inspect("workflows-bad-files")

    page.locator("#workflow-build-review").click()
    select(app, "decide")
    app.button("Remove step").click()
    expect(page.locator("#station-edit-decide")).to_have_count(0)
    select(app, "fix")
    expect(page.locator("#exhausted")).to_have_value("")
    app.button("Review and save").click()
    save(app)
    expect(page.locator("dialog .wrong")).to_have_text("Tick this, or choose another name.")
    app.inspect("builder-built-in")
    page.get_by_label("Use this in place of the built-in").check()
    save(app)
    assert saved(app, "build-review")["steps"]["fix"]["action"]["agent"].get("exhausted") is None

    app.follow("Workflows")
    page.locator("#workflow-bug-fix").click()
    select(app, "red")
    page.locator("#add-gate").click()
    expect(page.get_by_label("The step's name")).to_have_value("gate")
    app.button("Review and save").click()
    page.locator("dialog [name=name]").fill("hot-fix")
    expect(page.locator("#left")).to_contain_text("leaves out the words that suggest bug-fix")
    save(app)
    copy = saved(app, "hot-fix")
    assert (copy["steps"]["red"]["next"], copy["keywords"]) == ({"pass": "reproduce", "fail": "gate"}, [])

    app.follow("Rename or remove")
    name = page.get_by_label("New name")
    name.fill("one-agent")
    app.button("Rename").click()
    expect(name).to_have_accessible_description(re.compile("is a built-in workflow"))
    app.was_refused()
    name.fill("urgent")
    app.button("Rename").click()
    expect(page.locator("#done")).to_have_text("It is now called urgent.")
    app.back()
    page.reload()
    expect(page.get_by_text("The project has no such file")).to_be_visible()

    app.follow("See the workflows")
    page.locator("#workflow-build-review").click()
    app.follow("Rename or remove")
    expect(page.locator("ins").first).to_contain_text("decide")
    app.inspect("workflow-reset")
    app.button("Reset to the built-in").click()
    expect(page.locator("#done")).to_contain_text("build-review is reset")
    app.follow("scratch copy")
    page.get_by_label("New name").fill("scratch")
    app.button("Rename").click()
    page.locator("#workflow-latin").click()
    app.inspect("workflow-bad-file")
    app.button("Remove the workflow").click()
    expect(page.locator("#done")).to_have_text("latin is removed.")
    assert sorted(path.name for path in (world.project / FOLDER).iterdir()) == ["scratch.yaml", "urgent.yaml"]
    assert world.read(f"{FOLDER}/scratch.yaml") == ASKING


@pytest.mark.usefixtures("crew", "width")
def test_the_builder_keeps_what_is_typed_and_says_what_a_run_would_meet(app: App, world: World) -> None:
    page, rules = app.page, ".loopgen/loopgen.loop.yaml"
    world.install("codex", "exit 1")
    world.write({f"{FOLDER}/ours.yaml": ASKING, rules: world.read(rules) + "policy: { budgetCeiling: { usd: 2 } }\n"})
    app.start()
    page.goto(f"{app.base}/workflows/ours")
    words = page.locator("#reading")
    expect(words).to_contain_text("goes past $2, 120 minutes")

    page.route("**/builder/edit", lambda route: route.abort())
    page.locator("#prompt").fill("Keep these words.")
    expect(page.locator("#toast")).to_contain_text("does not answer")
    assert app.asks_before_leaving()
    page.unroute("**/builder/edit")
    forget_failed_requests(app)
    page.locator("#fallback").select_option("codex")
    expect(words).to_contain_text("Codex")
    expect(page.locator("#prompt")).to_have_value("Keep these words.")
    expect(page.locator("#toast")).to_be_empty()

    attempts = page.get_by_label("Attempts side by side")
    attempts.fill("2.5")
    expect(attempts).to_have_accessible_description("Give a whole number from 1 to 8.")
    attempts.fill("3")
    page.get_by_label("Who picks").select_option("claude")
    expect(page.locator("#yaml")).to_have_value(re.compile("pick: claude"))
    page.get_by_role("radio", name="Settings").check()
    page.get_by_label("Dollars").fill(".5")
    page.get_by_label("Minutes").fill("0")
    page.get_by_role("radio", name="In words").check()
    app.button("Review and save").click()
    expect(page.get_by_label("Minutes")).to_be_focused()
    app.inspect("builder-settings")
    page.get_by_label("Minutes").fill("")

    select(app, "ask")
    page.locator("#question").press("Control+End")
    page.keyboard.type("!")
    app.button("Review and save").click()
    save(app)
    flow = saved(app, "ours")
    work = flow["steps"]["work"]["action"]["agent"]
    assert (work["prompt"], len(work["attempts"]), flow["budget"]["usd"]) == ("Keep these words.", 3, 0.5)
    assert (work["fallback"]["engine"], work["pick"]["engine"]) == ("codex", "claude")
    assert flow["steps"]["ask"]["action"]["gate"] == "Is it good?\nSay why.!"

    page.reload()
    for control, value in [("#attempts", "3"), ("#fallback", "codex"), ("#pick", "claude")]:
        expect(page.locator(control)).to_have_value(value)
    page.locator("#pick").select_option(label="I do")
    page.locator("#fallback").select_option(label="wait")
    attempts.fill("")
    expect(page.locator("#pick")).to_have_count(0)
    page.locator("#engine").select_option("codex")
    select(app, "test")
    page.locator("#check").fill("lint")
    app.button("Review and save").click()
    warning = page.locator("#save-obstacles")
    expect(warning).to_contain_text("needs a command named lint")
    expect(warning).to_contain_text("opus is not one of Codex's own models")
    app.inspect("builder-obstacles")
    save(app)
    expect(page.locator("#saving")).not_to_be_visible()
    assert not {"attempts", "fallback", "pick"} & saved(app, "ours")["steps"]["work"]["action"]["agent"].keys()


@pytest.mark.usefixtures("width")
def test_a_draft_is_cancelled_or_outlives_the_page_and_the_app(app: App, world: World, crew: Crew) -> None:
    page = app.page
    crew.step("draft", WRITER)
    server = app.start()
    status = page.locator(".subtitle .status")
    for wish in ["Dust the shelves", "Tidy things up"]:
        app.follow("Workflows")
        page.get_by_label("What should it do?").fill(f"{wish}\n@draft")
        app.button("Draft it").click()
        expect(status).to_have_text("writing")
    app.inspect("draft-writing")
    app.back()
    page.reload()
    app.follow("Dust the shelves")
    app.button("Cancel").click()
    expect(status).to_have_text("cancelled")

    page.goto("about:blank")
    server.kill()
    server.wait()
    app.complaints.clear()
    app.start()
    app.follow("Workflows")
    expect(page.locator("#drafts .status")).to_have_text(["writing", "cancelled"])
    world.write({world.home / "go": ""})
    expect(page.locator("#drafts > a").first).to_contain_text("cost $0.50")
    app.inspect("workflows-drafts")
    app.follow("Dust the shelves")
    app.button("Discard").click()
    expect(page.locator("#drafts > a")).to_have_count(1)
    app.follow("Tidy things up")
    app.inspect("draft-ready")
    app.follow("Open in the builder")
    page.reload()
    expect(page.locator("#from-draft")).to_have_text("a draft, cost $0.50")
    assert not world.exists(FOLDER)
    app.button("Review and save").click()
    save(app)
    assert list(saved(app, "tidy")["steps"]) == ["sweep"]
    assert world.loopgen("workflow", "drafts", "--json").exits(0).json()["drafts"] == []
