"""The web app in Chromium, with real agents behind it."""

import os
import re
import shlex
import shutil
import signal
from pathlib import Path

import pytest
from harness import Model, World, say, shell, write
from playwright.sync_api import expect

from web.app import NARROW, App

LOOP_FILE = ".loopgen/loopgen.loop.yaml"
SCRIPT = "<script>document.title = 'ran'</script><img src=x onerror=alert(1)>"
PLAN = """## Goal
A basket of $50 or more ships free. Express delivery is left as it is.

## Changes
1. `src/shipping.js`: add `shipping(total)`, next to the other price rules.
2. `test/shipping.test.js`: $49.99 pays, and $50.00 does not.

## Questions
Does the threshold count before or after discounts? **After**, as the tax does.
"""


def test_the_wizard_imports_and_asks_about_a_difference(app: App, world: World) -> None:
    world.write({"CLAUDE.md": f"Indent each level by two spaces.\n\n{SCRIPT}\n", ".cursorignore": "dist/\n"})
    world.write({".cursorrules": "Indent each level by four spaces.\n"})
    page = app.page
    app.start("init")
    app.button("Scan this folder").click()
    app.follow("Next: Loops")
    app.follow("Next: Agents")
    expect(page.get_by_label("Only what they load")).to_be_checked()
    page.get_by_label("Import what they have").check()
    app.inspect("setup-footprint")
    app.follow("Next: Limits")
    app.follow("Next: Review")
    expect(page.get_by_text("Not carried over from .cursorignore")).to_be_visible()
    page.get_by_label("Which is to stay?").select_option(label="The second")
    expect(page.locator(".file", has_text="loopgen:begin").last).not_to_contain_text("+Indent each level by two")
    expect(page.locator("#apply")).to_be_enabled()
    app.inspect("setup-import")
    page.locator("#apply").click()
    expect(page.get_by_text(re.compile(r"Wrote \d+ files"))).to_be_visible()
    assert "four spaces" in world.read("AGENTS.md") and "two spaces" not in world.read("AGENTS.md")
    assert "footprint: minimal" in world.read(LOOP_FILE) and not world.exists(".cursorrules")


def test_the_wizard_writes_the_plan_that_it_showed(app: App, world: World) -> None:
    shutil.copytree(Path(__file__).parents[2] / "examples/demo-webapp", world.project / "store")
    world.write({"store/.claude/agents/loopgen-checker.md": "Mine.\n", "store/AGENTS.md": "Be kind.\n"})
    page = app.page
    app.start("init")
    app.inspect("setup")
    app.follow("store")
    expect(page.get_by_role("textbox", name="Folder")).to_have_value(str(world.project / "store"))
    app.button("Scan this folder").click()

    expect(page.locator("#why-test")).to_contain_text(re.compile(r"(package\.json|ci\.yml):\d+"))
    app.inspect("setup-commands")
    page.get_by_label("test", exact=True).fill("node --test")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Which jobs")).to_be_focused()
    app.inspect("setup-loops")
    page.get_by_role("radio", name="Knowledge").check()
    expect(page.get_by_text("Test repair")).to_be_hidden()
    page.locator("[value=readme-refresh]").check()
    page.get_by_role("radio", name="Ops").check()
    expect(page.locator("[data-roles]:visible:not([data-roles~=ops])")).to_have_count(0)
    app.follow("Next: Agents")
    app.button("llama.cpp").click()
    page.keyboard.type("qwen")
    field, dock = (page.locator(part).bounding_box() for part in ["input:focus", ".dock:visible"])
    assert field and dock and field["y"] + field["height"] < dock["y"]
    app.inspect("setup-agents")
    app.follow("Next: Limits")
    page.get_by_label("Attempts").fill("5")
    app.inspect("setup-limits")
    app.follow("Next: Review")
    expect(page.locator(".file").first).to_contain_text("not written by loopgen")
    app.inspect("setup-review")

    world.write({"store/AGENTS.md": "Be kinder.\n"})
    page.locator("#apply").click()
    expect(page.get_by_text("have changed since this diff: AGENTS.md")).to_be_visible()
    app.was_refused()
    assert not world.exists("store/.loopgen")

    app.button("Refresh the diff").click()
    expect(page.get_by_text("Be kinder.")).to_be_attached()
    shown = page.locator(".file:not(.contested)").evaluate_all(
        """files => files.map(file => [file.querySelector("summary code").textContent,
            [...file.querySelectorAll(".added, .same")].map(line => line.textContent + "\\n").join("")])"""
    )
    page.locator("#apply").click()
    expect(page.get_by_text(f"Wrote {len(shown)} files")).to_be_visible()
    app.inspect("setup-done")
    assert len(shown) > 10 and [[path, world.read(f"store/{path}")] for path, _ in shown] == shown
    assert world.read("store/.claude/agents/loopgen-checker.md") == "Mine.\n"
    for choice in ["test: node --test", "id: readme-refresh", "localhost:8080/v1", "model: qwen", "maxIterations: 5"]:
        assert choice in world.read(f"store/{LOOP_FILE}")

    page.goto(page.url.replace("/done", "/choices") + "#review")
    page.get_by_label("Overwrite it").check()
    expect(page.get_by_text("It will be overwritten")).to_be_visible()
    page.locator("#apply").click()
    expect(page.get_by_text("Wrote 2 files")).to_be_visible()
    world.loopgen("check", "store").exits(0)


def test_the_demo_can_only_be_previewed_and_empty_pages_say_what_to_do(app: App) -> None:
    app.start("init")
    app.button("Try the demo").click()
    app.follow("Review")
    expect(app.page.locator(".file").first).to_contain_text(LOOP_FILE)
    expect(app.page.locator("#apply")).to_have_count(0)
    for link, words in [
        ("Runs", "No runs yet"),
        ("Goals", "No goals"),
        ("Needs you", "Nothing waits"),
        ("Evidence", "ledger is empty"),
    ]:
        app.follow(link)
        expect(app.page.get_by_role("heading", name=words)).to_be_visible()
        app.inspect(f"empty-{link.split()[0].lower()}")


@pytest.mark.usefixtures("shop")
def test_a_run_goes_through_both_gates_and_outlives_the_server(app: App, world: World, model: Model) -> None:
    page = app.page
    server = app.start()
    app.follow("New task")
    page.get_by_label("What should be done?").fill("Implement free shipping over $50")
    page.get_by_label("Attach files").set_input_files(
        {"name": "brief.txt", "mimeType": "text/plain", "buffer": "Sales want it by März.".encode()}
    )
    page.get_by_role("radio", name="one-agent").check()
    app.button("Suggest one").click()
    expect(page.get_by_role("radio", name="plan-build-review")).to_be_checked()
    app.inspect("task")
    model.script(shell("ls"), say(PLAN).after(1).using(90_000, 4_000))
    app.button("Start the run").click()

    expect(page.get_by_role("heading", name="Lock the plan?")).to_be_visible()
    assert "Sales want it by März." in model.requests[0].text
    page.get_by_role("radio", name="Edit").check()
    page.get_by_label("The text of plan").fill(PLAN.replace("**After**", "**Before**"))
    app.button("Save as version 2").click()
    expect(page.get_by_role("heading", name="version 2, edited by Test")).to_be_visible()
    app.inspect("run-plan")
    page.get_by_role("radio", name="Versions").check()
    expect(page.locator("ins")).to_contain_text("**Before**")
    app.inspect("run-versions")

    rule = "export function shipping(total) {\n  return total >= 5000 ? 0 : 495;\n}\n"
    model.script(say("Built.").after(2), write("src/shipping.js", rule), say("Added the missing rule."))
    model.script(say("The boundary is right, and nothing else calls it.\n\nVERDICT: approve"))
    page.locator("button[value=lock]").click()
    expect(page.locator(".station.running")).to_contain_text("build")
    page.goto("about:blank")
    server.send_signal(signal.SIGINT)
    world.finish(server).exits(130)
    world.loopgen("workflow", "log", "--follow").on_stdout("What next?")
    assert "**Before**" in model.requests[2].text

    app.start()
    app.inspect("runs")
    app.follow("Needs you")
    expect(page.locator(".gate-card")).to_contain_text("total >= 5000")
    expect(page.locator(".gate-card")).to_contain_text("test: pass")
    app.inspect("inbox")
    app.follow("Implement free shipping")
    expect(page.locator("#station-run-fix")).to_contain_text("round 1 of 2")
    expect(page.locator(".gauges")).to_contain_text(re.compile(r"\$\d\.\d\d of \$50"))
    page.locator("#station-run-fix").click()
    expect(page.locator(".conversation")).to_contain_text("Added the missing rule.")
    app.inspect("run-decide")
    page.set_viewport_size({"width": NARROW, "height": 900})
    page.evaluate("scrollTo(0, 0)")
    expect(page.locator("#station-run-decide")).to_be_in_viewport()
    app.button("open-pr").click()
    expect(page.locator("#ending")).to_contain_text("the checks passed on these files")
    app.inspect("run-done")
    run = world.loopgen("workflow", "status", "--json").json()["runs"][0]
    assert run["status"] == "done"

    world.git("merge", "-q", run["branch"])
    app.follow("Evidence")
    expect(page.get_by_text("hash chains verified")).to_be_visible()
    app.inspect("evidence")


@pytest.mark.usefixtures("shop")
def test_a_run_from_the_command_line_appears_and_is_answered_as_text(app: App, world: World, model: Model) -> None:
    page = app.page
    world.write({".loopgen/workflows/talk.yaml": "version: 1\nsteps:\n  talk: { agent: pi, interactive: true }\n"})
    app.start()
    model.script(say(f"Which colour? {SCRIPT}"), say("Blue it is.").after(2))
    world.loopgen("workflow", "run", "talk", SCRIPT).exits(3)
    app.follow("<script>")
    expect(page.locator(".conversation")).to_contain_text(f"Which colour? {SCRIPT}")
    expect(page.locator("main :is(script, img)")).to_have_count(0)

    page.get_by_label("Your reply").fill("Blue")
    model.script(say("Another.").when("Something else"))
    model.replies.insert(0, model.replies.pop())
    world.loopgen("workflow", "run", "talk", "Something else").exits(3)
    expect(page.locator("#waiting")).to_have_text("2")
    expect(page.get_by_label("Your reply")).to_be_focused()
    page.keyboard.type(", please.")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".gate-card")).to_contain_text("Blue it is.")
    assert "Blue, please." in model.requests[-1].text
    app.inspect("run-reply")
    app.button("Take over").click()
    expect(page.locator("#ending")).to_contain_text("Test took it over")


@pytest.mark.usefixtures("shop")
def test_a_run_is_steered_picked_from_and_reopened(app: App, world: World, model: Model) -> None:
    page = app.page
    steps = "  plan: { agent: pi }\n  build: { agent: pi, attempts: 2 }\n  test: { check: all }\n"
    world.write({".loopgen/workflows/flow.yaml": f"version: 1\nsteps:\n{steps}"})
    world.commit("Add a workflow")
    work = "mkdir src; echo $LOOPGEN_ATTEMPT > src/shipping.js"
    model.script(say("Never heard.").after(600), say("Free it is."))
    model.script(say("Built.").when(work).forever(), shell(work).forever())
    world.loopgen("workflow", "run", "flow", "Add shipping", "--detach").exits(0)
    app.start()
    app.follow("Add shipping")
    while not model.requests:
        page.wait_for_timeout(100)
    app.button("Pause").click()
    expect(page.locator("main")).to_contain_text("Test paused this run")
    page.get_by_label("Tell the agent").fill(f"Make it free. {SCRIPT}")
    app.button("Interrupt and send").click()
    expect(page.locator(".conversation")).to_contain_text(f"Told: Make it free. {SCRIPT}")
    expect(page.get_by_role("status").first).to_have_text("paused")
    expect(page.get_by_label("Tell the agent")).to_be_empty()
    app.inspect("run-steered")

    app.button("Resume").click()
    expect(page.locator(".gate-card")).to_contain_text("diff of attempt-2")
    app.inspect("run-attempts")
    app.button("attempt-2").click()
    page.get_by_text("Take it up again").click()
    page.get_by_label("What should be done now?").fill("Charge for it.")
    app.inspect("run-reopen")
    app.button("Reopen").click()
    expect(page.locator("#messages")).to_contain_text("Charge for it.")
    expect(page.locator("#ending")).to_have_count(0)


@pytest.mark.usefixtures("shop")
def test_the_builder_saves_a_valid_workflow_and_keeps_its_comments(app: App, world: World) -> None:
    page, path = app.page, ".loopgen/workflows/ours.yaml"
    built_in = world.loopgen("workflow", "show", "plan-build-review", "--yaml").stdout
    original = "# Ours.\n" + built_in.replace("  build:\n    agent: auto", "  build:\n    agent: auto # any will do")
    world.write({path: original})
    app.start()
    app.follow("Workflows")
    app.inspect("workflows")
    app.follow("ours")
    page.locator("#station-edit-build").press("Enter")
    expect(page.get_by_label("The step's name")).to_have_value("build")
    page.get_by_label("Engine", exact=False).first.select_option("codex")
    page.locator("#model").press_sequentially("gpt-5")
    page.locator("#thinking").select_option("high")
    page.locator("#access").select_option("full")
    readback = page.locator(".readback")
    expect(readback).to_contain_text("Codex (model gpt-5, thinking high) works with full access")
    app.button("Undo").click()
    expect(page.locator("#access")).to_have_value("workspace")
    app.inspect("builder")

    page.locator("#target-done").select_option("done")
    expect(page.get_by_text("nothing leads to the step test")).to_be_visible()
    expect(app.button("Review and save")).to_be_disabled()
    app.inspect("builder-mistake")
    app.button("Undo").click()
    page.locator("#add-gate").click()
    expect(page.get_by_label("The step's name")).to_have_value("gate")
    page.keyboard.type("look\n")
    expect(readback).to_contain_text("the run goes to look")
    page.locator("#target-stop").select_option("plan")
    page.locator("#station-edit-ship").click()
    expect(page.get_by_label("The step's name")).to_have_value("ship")
    app.button("Remove step").click()

    app.button("Review and save").click()
    expect(page.locator("dialog ins").first).to_have_text("    agent: codex # any will do")
    app.inspect("builder-save")
    assert world.read(path) == original
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("saved", exact=True)).to_be_visible()
    steps = world.loopgen("workflow", "show", "ours", "--json").exits(0).json()["workflow"]["steps"]
    assert list(steps) == ["plan", "lock", "build", "look", "test", "review", "fix", "decide"]
    assert (steps["look"]["next"], steps["decide"]["next"]["open-pr"]) == ({"approve": "test", "stop": "plan"}, "done")
    assert world.read(path).startswith("# Ours.\n")

    page.locator("#station-edit-build").click()
    expect(page.get_by_label("The step's name")).to_have_value("build")
    app.button("Remove step").click()
    app.button("Review and save").click()
    expect(page.locator("dialog .notice")).to_contain_text("1 comment will be lost# any will do")


@pytest.mark.usefixtures("shop")
def test_a_draft_opens_in_the_builder_unsaved(app: App, world: World, model: Model) -> None:
    page, path = app.page, ".loopgen/workflows/tidy.yaml"
    model.script(say("Name: tidy\n```yaml\nversion: 1\nsteps:\n  sweep: { agent: auto }\n```"))
    app.start()
    app.follow("Workflows")
    page.get_by_label("What should it do?").fill("Tidy things up")
    assert app.asks_before_leaving()
    app.button("Draft it").click()
    app.follow("Open in the builder")
    expect(page.locator("#station-edit-sweep")).to_be_visible()
    assert not world.exists(path)

    page.get_by_role("radio", name="YAML").check()
    page.locator("#yaml").fill("version: 1\nsteps: [")
    expect(page.get_by_text("There is nothing to draw")).to_be_visible()
    page.locator("#yaml").fill("version: 1\nsteps:\n  dust: { agent: pi }\n")
    page.locator("#station-edit-dust").wait_for()
    app.button("Review and save").click()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("saved", exact=True)).to_be_visible()
    assert "dust: { agent: pi }" in world.read(path)


def test_a_busy_default_port_gives_way_to_a_free_one(world: World) -> None:
    first = world.start("loopgen", "init", "--no-open")
    assert first.stdout and "http://127.0.0.1:8787/" in first.stdout.readline()
    second = world.start("loopgen", "init", "--no-open")
    assert second.stdout and second.stderr and "8787/" not in second.stdout.readline()
    assert "Port 8787 is busy" in second.stderr.readline()


@pytest.mark.usefixtures("shop")
def test_a_goal_shows_its_holders_and_evidence_and_its_gate_is_decided(app: App, world: World) -> None:
    world.write({"src/shipping.js": ""})
    for line in [
        "goal start 'Launch free shipping' --turns 10 --usd 20",
        "todo add 'Add the rule' --id rule --check test",
        "todo add 'Tell support' --id support",
        "todo add 'Show it in the basket' --id basket",
        "todo add 'Announce it?' --id go --gate --after rule",
        "todo add 'Write the post' --id post --after go",
        "todo claim rule --agent codex",
        "todo note rule 'Prices are in cents.' --agent codex",
        "todo done rule --agent codex --usd 1.2 --tokens 48000",
        "todo claim support --agent pi",
        "todo done support --agent pi --evidence 'Sent a message.' --usd 0.1",
    ]:
        world.loopgen(*shlex.split(line)).exits(0)
    page = app.page
    app.start()
    app.follow("Goals")
    app.inspect("goals")
    app.follow("Launch free shipping")
    world.loopgen("todo", "claim", "basket", "--agent", "claude").exits(0)
    expect(page.locator("#todo-basket")).to_contain_text("held by claude")
    expect(page.locator("#todo-rule")).to_contain_text("verified")
    expect(page.locator("#todo-support")).to_contain_text("only claimed")
    expect(page.locator("#quota")).to_contain_text("3 of 10")
    app.inspect("goal")
    app.button("approve").click()
    expect(page.locator("#todo-post .status")).to_have_text("ready")
    app.button("Pause").click()
    expect(app.button("Resume")).to_be_visible()
    world.loopgen("goal", "should-run").exits(1).on_stdout("paused")


@pytest.mark.usefixtures("shop")
def test_the_teams_runs_are_evidence_too(app: App, world: World, model: Model) -> None:
    app.start()
    app.follow("Evidence")
    app.follow("Team")
    expect(app.page.get_by_text("You are in no team")).to_be_visible()
    world.git("init", "-q", "--bare", world.folder / "team.git")
    world.loopgen("team", "init", world.folder / "team.git", "--yes").exits(0)
    model.script(say("Nothing to do."))
    world.loopgen("workflow", "run", "one-agent", "Look around").exits(0)
    app.page.reload()
    expect(app.page.get_by_role("region", name="Spend by workflow")).to_contain_text("one-agent")
    app.inspect("team")


def test_the_opened_browser_gets_in_and_sees_that_failures_were_cut_off(app: App, world: World) -> None:
    loop = "version: 1\nloops:\n  - { id: fix, goal: Work., verification: { commands: [test ! -e broken] } }\n"
    world.write({".loopgen/loopgen.loop.yaml": loop})
    world.commit("Add a loop")
    world.loopgen("run").exits(0)
    passing = world.read(".loopgen/audit.jsonl")
    world.write({"broken": ""})
    world.loopgen("run").exits(1)
    world.commit("Run twice")
    world.write({".loopgen/audit.jsonl": passing})

    world.install("xdg-open", 'echo "$1" > ~/opened')
    os.mkfifo(world.home / "opened")
    server = world.start("loopgen", "ui", "--port", "0")
    assert server.stdout
    address, ticket = server.stdout.readline().split()[-1], world.read(world.home / "opened").strip()
    app.page.goto(ticket)
    assert app.page.url == address
    app.base = address.rsplit("/", 1)[0]
    app.follow("Evidence")
    expect(app.page.get_by_text("1 entry is missing")).to_be_visible()
    expect(app.page.locator(".figures")).to_contain_text("50%")
    app.inspect("evidence-cut-short")


def test_a_conversations_run_is_evidence_and_its_files_come_back(app: App, world: World, model: Model) -> None:
    world.write({".loopgen/loopgen.loop.yaml": "version: 1\ncommands: { test: test -e notes.txt }\n"})
    world.loopgen("apply", "--yes").exits(0)
    world.commit("Add a check")
    world.write({"notes.txt": "An hour's work\n"})
    model.script(shell("echo lost > notes.txt"), say("Done."))
    world.agent("claude", "Tidy up.").exits(0)

    app.start()
    app.follow("Evidence")
    app.page.get_by_role("navigation", name="Source").get_by_role("link", name="Runs").click()
    app.inspect("entries")
    app.page.get_by_role("link", name="1 check passed").click()
    expect(app.page.locator("#origin")).to_contain_text("with claude")
    app.inspect("entry")
    app.follow("Conversations")
    app.inspect("conversations")
    app.page.get_by_role("link", name="PASS").first.click()
    app.page.get_by_role("checkbox", name="notes.txt").check()
    app.inspect("saved-tree")
    app.page.get_by_role("button", name="Bring back").click()
    expect(app.page.get_by_text("The files are back")).to_be_visible()
    assert world.read("notes.txt") == "An hour's work\n"
