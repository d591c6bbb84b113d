"""Needs you holds all that needs a person, and says what came of each decision."""

import re
import shlex

import pytest
from harness import World
from playwright.sync_api import expect

from web.app import WIDE, App
from web.crew import Crew

pytestmark = pytest.mark.usefixtures("width")

PLANNED = """
  plan: { agent: claude, access: read, prompt: "@plan" }
  lock: { gate: "Lock the plan?", reads: [plan], next: { lock: done, revise: plan } }
"""
SHIPPED = """
  build: { agent: claude, prompt: "@build" }
  test: { check: all, next: { pass: decide, fail: decide } }
  decide: { gate: "What next?", next: { open-pr: ship, one-more-round: build } }
  ship: { pullRequest: draft }
"""
PRINTED = "__init__ 2*3*4\n#0 main (a_b_.c:1)\n# frame\n    indented <b>"
URL = "https://example.com/shop/pull/7"


def test_a_repeated_click_decides_one_gate_and_an_overtaken_edit_is_merged(app: App, crew: Crew) -> None:
    page = app.page
    crew.workflow("planned", PLANNED)
    crew.step("plan", r"say='Call __init__ with 2*3*4.\n\nTwo.\n\nThree.'")
    runs = [crew.run("planned", f"Plan {name}") for name in ["A", "B", "C"]]
    app.start()
    app.follow("Needs you")
    cards = page.locator(".gate-card")
    expect(cards.first).to_contain_text("Call __init__ with 2*3*4.")
    app.click_twice(app.button("lock").first, lambda: expect(cards).to_have_count(2))
    expect(page.locator(".latest")).to_contain_text("Test chose lock: the run is done.")
    assert [crew.status(run)["status"] for run in runs] == ["done", "waiting", "waiting"]

    # A gate that is decided elsewhere gives its place to the next one too.
    page.reload()
    app.follow("Needs you")
    app.button("lock").first.hover()
    box = app.button("lock").first.bounding_box()
    page.clock.set_fixed_time(2_000_000_000)
    app.world.loopgen("decide", runs[1], "lock").exits(0)
    expect(cards).to_have_count(1)
    assert box and app.button("lock").bounding_box() == box
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("#toast")).to_contain_text("that click did nothing")
    page.clock.set_fixed_time(2_000_000_060)
    assert crew.status(runs[2])["status"] == "waiting"

    plan = page.get_by_label("The text of plan")
    other = page.context.new_page()
    other.goto(page.url)

    def overtake(mine: str, theirs: str, version: int) -> None:
        for tab, text in [(page, mine), (other, theirs)]:
            expect(tab.get_by_role("radio", name=f"Versions ({version - 1})")).to_be_visible()
            tab.get_by_role("radio", name="Edit").check()
            tab.get_by_label("The text of plan").fill(text)
        other.get_by_role("button", name="Save as").click()
        expect(page.get_by_text(f"Test saved version {version}")).to_be_visible()
        expect(plan).to_have_value(mine)

    overtake("Mine.\n\nTwo.\n\nThree.", "Call __init__ with 2*3*4.\n\nTwo.\n\nTheirs.", 2)
    app.inspect("inbox-overtaken")
    app.button("Merge theirs into mine").click()
    expect(plan).to_have_value("Mine.\n\nTwo.\n\nTheirs.")
    app.button("Save as version 3").click()
    expect(page.locator(".prose")).to_be_visible()
    overtake("Left.", "Right.", 4)
    app.button("Merge theirs into mine").click()
    expect(plan).to_have_value("<<<<<<< yours\nLeft.\n=======\nRight.\n>>>>>>> version 4")
    expect(page.get_by_text("You both changed some lines")).to_be_visible()
    overtake("Only mine.", "Theirs again.", 5)
    app.button("Keep mine").click()
    expect(page.get_by_text("Test saved version")).to_be_hidden()
    app.button("lock").click()
    expect(page.get_by_role("heading", name="Nothing waits for you")).to_be_visible()
    app.world.loopgen("workflow", "versions", runs[2], "--show", "6").exits(0).on_stdout("Only mine.")


def test_a_failed_pull_request_comes_back_and_ends_in_its_link(app: App, world: World, crew: Crew) -> None:
    page = app.page
    world.write({"test.sh": f"test -e src/shipping.js || {{ printf '%s\\n' '{PRINTED}'; exit 1; }}\n"})
    crew.workflow("shipped", SHIPPED)
    crew.step("build", "echo one > 'naïve file.txt'")
    crew.step("gh", "echo 'not signed in' >&2; exit 1")
    run = crew.run("shipped", "Add shipping")
    app.start()
    app.follow("Needs you")
    card = page.locator(".gate-card")
    assert PRINTED in card.locator(".output").inner_text()
    expect(card.locator("summary code")).to_have_text("naïve file.txt")
    expect(card).to_contain_text("This work is not verified: its checks failed.")
    expect(card.locator(".primary")).to_have_attribute("value", "one-more-round")
    app.inspect("inbox-failed")

    for key in ["j", "1"]:
        page.keyboard.press(key)
    expect(app.button("open-pr")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".latest")).to_be_focused()
    expect(card).to_contain_text("not signed in")
    expect(page.locator(".latest")).to_contain_text("Test chose open-pr: the run halted at ship")
    expect(page.locator("#waiting")).to_have_text("1")
    app.inspect("inbox-halted")
    card.get_by_role("link", name="Add shipping").click()
    page.locator("#station-run-test").click()
    expect(page.locator(".conversation .output")).to_contain_text("__init__ 2*3*4")
    expect(page.locator("#checked-by")).to_contain_text("Checked by sh test.sh")
    app.back()

    crew.step("gh", "")
    app.button("resume").click()
    expect(page.locator(".latest").get_by_role("link", name=URL)).to_have_attribute("href", URL)
    page.reload()
    expect(page.get_by_role("heading", name="Nothing waits for you")).to_be_visible()
    expect(page.locator(".latest")).to_contain_text("Test chose resume: the run is done.")
    app.inspect("inbox-decided")
    assert crew.status(run)["pullRequest"]["url"] == URL

    crew.workflow("unchecked", '\n  build: { agent: claude, prompt: "@build" }\n  ship: { pullRequest: draft }\n')
    crew.step("gh", "touch ~/creating; exec sleep 600")
    world.loopgen("workflow", "run", "unchecked", "Ship it unchecked", "--detach").exits(0)
    app.follow("Runs")
    app.follow("Ship it unchecked")
    expect(page.locator("#checked-by")).to_have_text(re.compile("Nothing checks this run's work"))
    while not world.exists(world.home / "creating"):
        page.wait_for_timeout(100)
    app.button("Cancel run").click()
    expect(page.locator("#pushed")).to_contain_text("was pushed to origin, and a pull request may have been opened")
    app.inspect("run-pushed")


def test_each_kind_of_need_is_decided_by_keyboard(app: App, world: World, crew: Crew) -> None:
    page = app.page
    test = 'test("triples", () => {{\n  assert.equal(triple(2), {});\n}});\n'
    head = 'import assert from "node:assert";\nimport test from "node:test";\nimport { triple } from "../src/a.mjs";\n'
    loops = "".join(f"  - {{ id: {name}, goal: G, verification: {{ checks: [test] }} }}\n" for name in ["fix", "tidy"])
    world.write(
        {
            ".loopgen/loopgen.loop.yaml": f"version: 1\ncommands: {{ test: node --test }}\nloops:\n{loops}",
            "src/a.mjs": "export const triple = (n) => n * 3;\n",
            "test/a.test.mjs": head + test.format(6),
        }
    )
    crew.workflow("killed", '\n  build: { agent: claude, prompt: "@build" }\n')
    world.loopgen("hand-back", "--loop", "tidy", "Is __init__ meant to return 2*3*4?").exits(0)
    crew.step("build", "kill -9 $PPID")
    world.loopgen("workflow", "run", "killed", "Be killed").exits(-9)
    world.write({"src/a.mjs": "export const triple = (n) => n * 4;\n", "test/a.test.mjs": head + test.format(8)})
    world.loopgen("run", "fix").exits(3)
    for line in [
        "goal start 'Launch it' --id launch --turns 1",
        "todo add 'Write it' --id write",
        "todo add 'Announce it?' --id go --gate",
        "todo claim write --agent pi",
        "todo release write --agent pi",
    ]:
        world.loopgen(*shlex.split(line)).exits(0)
    app.start()
    app.follow("Needs you")
    cards = page.locator(".gate-card")
    expect(cards).to_contain_text(
        ["Is __init__ meant to return 2*3*4?", "was interrupted", "1 finding", "Announce it?", "used 1 of 1 turn"]
    )
    edit, failure = (page.locator(f".finding {part}") for part in [".diff", ".output"])
    expect(edit.locator("ins")).to_contain_text("triple(2), 8")
    expect(failure).to_contain_text("As it stood, triples fails")
    left, right = edit.bounding_box(), failure.bounding_box()
    assert left and right and (left["y"] == right["y"]) == (app.width == WIDE)
    app.inspect("inbox-all")

    for keys, outcome in [
        ("j j k 1", "chose dismiss: takes this out of the inbox"),
        ("j 3", "chose dismiss: the run is interrupted at build"),
        ("j m o k Escape 1", "chose approve: fix passes, with 1 approved finding"),
        ("j 2", "chose reject: records a no"),
        ("j 1", "chose raise: allows 2 turns"),
    ]:
        for key in [*keys.split(), "Enter"]:
            page.keyboard.press(key)
        expect(page.locator(".latest")).to_contain_text(outcome)
        expect(page.locator(".latest")).to_be_focused()
    expect(page.locator("#waiting")).to_be_empty()
    page.reload()
    page.locator(".decided", has_text="chose approve").get_by_role("link").click()
    expect(page.locator("main")).to_contain_text("approved by Test: ok")
    app.back()
    expect(page.locator(".decided")).to_have_count(5)
    world.loopgen("inbox").on_stdout("Nothing waits for you.").on_stdout("Test chose `raise`")
