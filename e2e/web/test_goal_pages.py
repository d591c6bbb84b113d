"""A goal is laid out in the app, and its page says how it stands."""

import re

import pytest
from harness import World
from playwright.sync_api import expect

from web.app import WIDE, App
from web.crew import Crew

pytestmark = pytest.mark.usefixtures("width")


def test_a_goal_from_its_start_to_its_close(app: App, world: World, crew: Crew) -> None:
    page = app.page
    standing = page.locator(".subtitle .status")
    crew.workflow("shipped", '\n  build: { agent: claude, prompt: "@build" }\n  ship: { pullRequest: draft }\n')
    app.start()
    app.follow("Goals")
    app.follow("Start a goal")
    page.get_by_label("What is to be achieved?").fill("Launch free shipping")
    page.get_by_label("Its first todos").fill("Add the rule\n\nTell support\n")
    page.get_by_label("Turns").fill("2.5")
    page.get_by_label("Dollars").fill(".5")
    page.get_by_label("In any period of").fill("a day")
    app.button("Start the goal").click()
    expect(page.get_by_label("Turns")).to_have_accessible_description(re.compile("whole number"))
    page.get_by_label("Turns").fill("5")
    app.button("Start the goal").click()
    expect(page.get_by_label("In any period of")).to_have_accessible_description(re.compile("such as 10m, 24h"))
    app.was_refused()
    page.get_by_label("In any period of").fill("24h")
    app.inspect("new-goal")
    app.button("Start the goal").click()
    expect(page.locator("#todo-t2")).to_contain_text("Tell support")
    page.wait_for_load_state()

    app.button("Pause").dblclick()
    expect(standing).to_have_text("paused")
    page.reload()
    app.click_twice(app.button("Resume"), lambda: expect(standing).to_have_text("open"))
    # On a phone the subtitle loses a line, so the second click may meet no button.
    if app.width == WIDE:
        expect(page.locator("#toast")).to_contain_text("that click did nothing")
    expect(page.locator("#switch")).not_to_have_attribute("aria-busy", "true")
    assert world.read(".loopgen/local/goals/launch-free-shipping.jsonl").count('"switched"') == 2

    world.loopgen("todo", "claim", "t1", "--agent", "pi").exits(0)
    world.loopgen("todo", "done", "t1", "--agent", "pi", "--usd", "0.75", "--evidence", "__init__ 2*3*4").exits(0)
    expect(standing).to_have_text("out of quota")
    expect(page.locator("#todo-t1")).to_contain_text("__init__ 2*3*4")
    expect(page.locator(".gauge", has_text="Total spend")).to_contain_text("$0.75")
    page.get_by_text("Change the quota").click()
    page.get_by_label("Dollars").fill("20")
    app.button("Save the quota").click()
    expect(standing).to_have_text("open")
    expect(page.locator("#quota")).to_contain_text("$0.75 of $20.00")

    world.loopgen("todo", "claim", "t2", "--agent", "codex", "--lease", "3s").exits(0)
    expect(page.locator("#todo-t2")).to_contain_text("the lease of codex ran out")
    expect(page.locator("#todo-t2 .status")).to_have_text("ready")
    app.button("Drop t2").click()
    expect(page.locator("#todo-t2 .status")).to_have_text("dropped")

    page.get_by_text("Add a todo", exact=True).click()
    text = page.get_by_label("What is to be done, or asked?")
    text.fill("Ship the rule")
    page.get_by_role("checkbox", name="test").check()
    page.get_by_label("Who does it").select_option("shipped")
    app.button("Add the todo").click()
    expect(page.locator("#todo-t3")).to_contain_text("checked by test · with shipped")
    crew.step("gh", "exit 1")
    world.loopgen("goal", "run").exits(2)
    expect(page.locator("#todo-t3 .status")).to_have_text("halted")
    expect(standing).to_have_text("needs you")
    text.fill("Announce it?")
    page.get_by_label("It is a question for a person").check()
    app.inspect("goal-halted")
    text.press("Control+Enter")
    expect(page.locator("#todo-t4 .status")).to_have_text("needs you")

    app.button("Close").click()
    expect(standing).to_have_text("closed")
    expect(page.locator("main")).not_to_contain_text(re.compile("needs you", re.IGNORECASE))
    app.inspect("goal-closed")
    app.follow("Goals")
    expect(page.locator("#goals .status")).to_have_text("closed")
    app.back()
    page.locator("#resume").click()
    app.button("cancel").click()
    expect(page.locator("#todo-t3")).to_contain_text("Its run has ended as cancelled")
    app.button("Drop t3").click()
    expect(page.locator("#todo-t3 .status")).to_have_text("dropped")
    app.button("reject").click()
    expect(standing).to_have_text("rejected")
    expect(standing).not_to_have_class(re.compile("good"))
    expect(page.locator(".gauge", has_text="Total spend")).to_contain_text("$1.25")
    app.follow("Goals")
    expect(page.locator("#goals")).to_contain_text("but a person rejected t4")
    app.inspect("goals-rejected")
