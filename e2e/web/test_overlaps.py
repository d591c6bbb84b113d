"""Nothing that a person enters is lost when it overlaps a slow answer or a live update."""

import re
from pathlib import Path
from typing import Any

import pytest
from harness import Model, World, say
from playwright.sync_api import Page, expect

from web.app import App

LOOP_FILE = ".loopgen/loopgen.loop.yaml"
QUICK = """version: 1
steps:
  draft: { agent: pi }
  polish: { agent: pi, prompt: Polish it. }
  ask: { gate: "Good?", next: { ship: done, again: draft } }
"""
PLANNED = """version: 1
steps:
  plan: { agent: pi, access: read }
  lock: { gate: "Lock it?", reads: [plan], next: { lock: done, revise: plan } }
"""


@pytest.fixture
def builder(app: App, world: World, shop: None) -> Page:
    """The builder, open on the first step of QUICK."""
    world.write({".loopgen/workflows/quick.yaml": QUICK})
    app.start()
    app.page.goto(f"{app.base}/workflows/quick")
    return app.page


@pytest.fixture
def gate(app: App, world: World, model: Model, shop: None) -> str:
    """The id of a gate that shows a plan. Its run's page is open on the plan's editor."""
    world.write({".loopgen/workflows/planned.yaml": PLANNED})
    model.script(say("First."))
    world.loopgen("workflow", "run", "planned", "Plan it").exits(3)
    app.start()
    app.follow("Plan it")
    app.page.get_by_role("radio", name="Edit").check()
    return str(app.page.locator(".gate-card").get_attribute("id")).removeprefix("gate-")


def saved_steps(app: App) -> Any:
    """Saves what the builder has, and reads it back with the command line."""
    app.button("Review and save").click()
    app.page.get_by_role("button", name="Save", exact=True).click()
    expect(app.page.get_by_text("saved", exact=True)).to_be_visible()
    return app.world.loopgen("workflow", "show", "quick", "--json").exits(0).json()["workflow"]["steps"]


def test_edits_that_overtake_a_rename_go_to_the_renamed_step(app: App, builder: Page) -> None:
    with app.slow("builder/edit"):
        builder.locator("#step-name").fill("name")
        builder.locator("#thinking").focus()
        builder.locator("#thinking").select_option("high")
        builder.locator("#target-done").select_option("ask")
        builder.locator("#target-done").select_option("polish")
        builder.locator("#prompt").press_sequentially("Write")
        assert app.asks_before_leaving()
    expect(builder.locator("#station-edit-name")).to_be_visible()
    builder.keyboard.type(" it.")
    builder.locator("#add-check").click()
    expect(builder.get_by_label("The step's name")).to_have_value("check")
    steps = saved_steps(app)
    assert list(steps) == ["name", "check", "polish", "ask"]
    assert [steps["name"]["action"]["agent"][key] for key in ["thinking", "prompt"]] == ["high", "Write it."]


def test_a_step_that_is_being_left_takes_no_more_edits(app: App, builder: Page) -> None:
    with app.slow("builder/edit"):
        builder.locator("#prompt").fill("Draft it.")
        builder.locator("#station-edit-polish").click()
        expect(builder.locator("#prompt")).to_be_disabled()
        expect(app.button("Remove step")).to_be_disabled()
    builder.locator("#model").fill("small")
    steps = saved_steps(app)
    agents = [steps[name]["action"]["agent"] for name in ["draft", "polish"]]
    assert [(agent["prompt"], agent.get("model")) for agent in agents] == [("Draft it.", None), ("Polish it.", "small")]


def test_an_answer_leaves_alone_the_controls_that_are_ahead_of_it(app: App, builder: Page) -> None:
    builder.locator("#station-edit-ask").click()
    expect(builder.locator("#question")).to_be_enabled()
    with app.slow("builder/edit") as delay:
        builder.locator("#outcome").press_sequentially("later\n")
        builder.locator("[name=reads][value=polish]").check()
        builder.locator("#target-again").select_option("polish")
        builder.locator("#outcome").press_sequentially("nev")
        delay.release()
        expect(builder.locator("#target-later")).to_be_visible()
        assert builder.locator("#target-again").input_value() == "polish"
        builder.keyboard.type("er\nship\n")
        builder.locator("[name=reads][value=draft]").check()
    ask = saved_steps(app)["ask"]
    assert ask["reads"] == ["polish", "draft"]
    assert ask["next"] == {"ship": "done", "again": "polish", "later": "stop", "never": "stop"}


def test_yaml_that_is_typed_during_an_edit_is_kept_with_it(app: App, builder: Page, world: World) -> None:
    builder.get_by_role("radio", name="YAML").check()
    with app.slow("builder/edit") as delay:
        builder.locator("#access").select_option("read")
        delay.wait()
        builder.locator("#yaml").press("Control+Home")
        builder.keyboard.type("\n")
        builder.keyboard.press("ArrowUp")
        builder.keyboard.type("# Mi")
    expect(builder.locator("#yaml")).to_have_value(re.compile("access: read"))
    builder.keyboard.type("ne.")
    assert saved_steps(app)["draft"]["action"]["agent"]["access"] == "read"
    assert world.read(".loopgen/workflows/quick.yaml").startswith("# Mine.\nversion: 1\n")


def test_a_refused_edit_stays_in_sight_and_a_double_click_removes_one_step(app: App, builder: Page) -> None:
    builder.locator("#step-name").fill("polish")
    builder.locator("#station-edit-polish").click()
    expect(builder.locator("#prompt")).to_have_value("Polish it.")
    expect(builder.locator("#toast")).to_contain_text("is taken")
    app.was_refused()

    app.button("Remove step").click()
    expect(builder.locator("#station-edit-draft")).to_be_focused()
    app.button("Remove step").dispatch_event("click", {"detail": 2})
    app.button("Review and save").click()
    expect(builder.locator("dialog")).to_contain_text("is taken")
    app.button("Keep editing").click()
    assert list(saved_steps(app)) == ["draft", "ask"]


def test_save_waits_for_the_name_and_replaces_no_file_unseen(app: App, builder: Page, world: World) -> None:
    world.write({".loopgen/workflows/other.yaml": PLANNED})
    app.button("Review and save").click()
    name = builder.locator("dialog [name=name]")
    with app.slow("builder/edit"):
        name.fill("other")
        name.press("Enter")
    expect(builder.get_by_text("Nothing was saved yet")).to_be_visible()
    with app.slow("builder/edit"):
        name.fill("copy")
        name.press("Enter")
    builder.wait_for_url("**/copy?saved=1")
    assert [world.read(f".loopgen/workflows/{each}.yaml") for each in ["other", "copy"]] == [PLANNED, QUICK]


@pytest.mark.usefixtures("gate")
def test_writing_goes_on_while_a_plan_is_saved(app: App) -> None:
    page = app.page
    plan, message = page.get_by_label("The text of plan"), page.get_by_label("A message with it")
    assert not app.asks_before_leaving()
    message.fill("Mind the tax.")
    plan.fill("Second.")
    assert app.asks_before_leaving()
    with app.slow("/edit$"):
        app.button("Save as version 2").click()
        plan.press("End")
        page.keyboard.type(" Thi")
    expect(app.button("Save as version 3")).to_be_visible()
    page.keyboard.type("rd.")
    expect(plan).to_have_value("Second. Third.")
    app.button("Discard").click()
    expect(plan).to_have_value("Second.")
    expect(message).to_have_value("Mind the tax.")


def test_live_updates_neither_undo_an_edit_nor_lose_one(app: App, world: World, gate: str) -> None:
    page = app.page
    plan, message = page.get_by_label("The text of plan"), page.get_by_label("A message with it")
    plan.press_sequentially("x")
    plan.press("Backspace")
    other = page.context.new_page()
    other.goto(page.url)
    other.get_by_role("radio", name="Edit").check()
    other.get_by_label("The text of plan").fill("Theirs.")
    other.get_by_role("button", name="Save as version 2").click()
    expect(app.button("Save as version 3")).to_be_visible()
    other.close()
    expect(plan).to_have_value("Theirs.")

    plan.fill("Mine.")
    message.fill("Mind")
    [run] = world.loopgen("workflow", "status", "--json").json()["runs"]
    stray = Path(world.loopgen("workflow", "status", run["id"], "--json").json()["worktree"]) / "stray.txt"
    stray.touch()
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.get_by_text("have changed since this gate opened")).to_be_visible()
    stray.unlink()
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.get_by_text("have changed since this gate opened")).to_be_hidden()
    expect(message).to_have_value("Mind")

    world.loopgen("decide", gate, "lock").exits(0)
    expect(page.locator("#ending")).to_be_visible()
    page.keyboard.type(" the tax.")
    unsent = page.locator("#unsent textarea")
    assert [box.input_value() for box in unsent.all()] == ["Mind the tax.", "Mine."]
    app.inspect("run-unsent")
    app.button("Dismiss").click()
    assert not app.asks_before_leaving()


@pytest.mark.usefixtures("gate")
def test_a_live_update_does_not_swallow_a_click(app: App) -> None:
    with app.slow("/runs/") as delay:
        app.page.locator("#entry-0").click()
        app.page.evaluate("dispatchEvent(new Event('focus'))")
        delay.wait(2)
    expect(app.page.get_by_role("link", name="Follow the run")).to_be_visible()
    assert app.page.url.endswith("?at=0")


@pytest.mark.usefixtures("shop")
def test_a_task_starts_once_with_its_files_and_the_last_choice(app: App, world: World, model: Model) -> None:
    page = app.page
    world.write({".loopgen/workflows/planned.yaml": PLANNED})
    model.script(say("First."))
    app.start()
    app.follow("New task")
    page.get_by_label("What should be done?").fill("Implement free shipping")
    with app.slow("task/suggest"):
        app.button("Suggest one").click()
        page.get_by_role("radio", name="planned").check()
    sizes = {"huge.txt": 16 << 20, "small.txt": 1}
    page.get_by_label("Attach files").set_input_files(
        [{"name": name, "mimeType": "text/plain", "buffer": b"x" * size} for name, size in sizes.items()]
    )
    expect(page.get_by_text("huge.txt was not attached")).to_be_visible()
    expect(app.button("Remove small.txt")).to_be_visible()

    # In one go, so that the file cannot have been read yet. The second start comes as the page is being left.
    page.locator("#task").evaluate(
        """form => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File(["By Friday."], "late.txt"));
            form.dispatchEvent(new DragEvent("drop", { dataTransfer }));
            form.requestSubmit();
            addEventListener("beforeunload", () => setTimeout(() => form.requestSubmit()));
        }"""
    )
    expect(page.get_by_role("heading", name="Lock it?")).to_be_visible()
    assert "By Friday." in model.requests[0].text
    assert len(world.loopgen("workflow", "status", "--json").json()["runs"]) == 1


def test_the_wizard_follows_the_last_choice_whatever_answer_comes_last(app: App, world: World) -> None:
    page = app.page
    world.write({"store/package.json": '{ "name": "store" }'})
    app.start("init")
    page.evaluate(
        """() => {
            document.querySelector(".folders li a[href$=store]").click();
            document.querySelector("form").requestSubmit();
        }"""
    )
    expect(page.get_by_role("heading", name="Set up store")).to_be_visible()
    page.wait_for_load_state()
    assert not app.asks_before_leaving()

    app.follow("Agents")
    app.button("Ollama").click()
    page.keyboard.type("unwanted")
    page.locator("[name=adapter][value=ollama]").uncheck()
    app.follow("Limits")
    with app.slow("setup/plan") as delay:
        page.get_by_label("Attempts").fill("7")
        for count, pattern in enumerate(["./never", "dist/"], 1):
            page.get_by_label("Forbidden paths").fill(pattern)
            app.follow("Next: Review")
            delay.wait(count)
            app.follow("Limits")
        assert app.asks_before_leaving()
        app.follow("Next: Review")
        delay.release(2)
        expect(page.locator("#apply")).to_be_enabled()
    app.was_refused()
    page.locator("#apply").click()
    expect(page.get_by_role("heading", name="store is not ready yet")).to_be_visible()
    written = world.read(f"store/{LOOP_FILE}")
    assert "maxIterations: 7" in written and "unwanted" not in written
