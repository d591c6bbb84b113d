"""A run's diff is read file by file, and a comment on a line reaches its agent."""

from pathlib import Path

import pytest
from harness import World
from playwright.sync_api import expect

from web.app import App
from web.crew import Crew

pytestmark = pytest.mark.usefixtures("width")

FLOW = """
  build: { agent: claude, prompt: "@build" }
  look: { gate: "Good?", next: { good: done, again: build } }
"""


def test_comments_go_to_a_waiting_run_and_reopen_an_ended_one(app: App, world: World, crew: Crew) -> None:
    page = app.page
    world.write({"price.txt": "ten\ntwenty\n"})
    crew.workflow("flow", FLOW)
    crew.step("build", r"printf 'ten\nthirty\n' > price.txt; echo '__init__ <b>' > 'naïve file.txt'")
    run = crew.run("flow", "Raise the price")
    app.start()
    app.follow("Needs you")
    app.follow("Comment on lines")
    expect(page.get_by_role("heading", name="naïve file.txt")).to_be_visible()
    expect(page.locator("ins")).to_have_text("__init__ <b>")
    app.follow("Next")
    page.reload()
    comment = page.get_by_label("Your comment")
    page.get_by_role("radio", name="Line 2", exact=True).click()
    page.keyboard.type("Too *much*.")

    # The line changes before the comment is sent.
    Path(crew.status(run)["worktree"], "price.txt").write_text("ten\nforty\n")
    app.button("Send to the agent").click()
    expect(page.locator(".dock .problem")).to_contain_text("line")
    app.was_refused()
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("ins")).to_have_text("forty")
    expect(comment).to_have_value("Too *much*.")
    page.get_by_role("radio", name="Line 1").focus()
    for key in ["ArrowDown", "ArrowDown", "Enter", "Control+Enter"]:
        page.keyboard.press(key)
    expect(page.locator(".lines .added + .comment")).to_contain_text("Too *much*.")
    expect(page.locator(".comment")).to_contain_text("waits for an agent")
    page.get_by_role("radio", name="Removed line 2").click()
    app.inspect("changes")
    app.back()
    expect(page.get_by_role("heading", name="naïve file.txt")).to_be_visible()

    world.loopgen("decide", run, "again").exits(3)
    assert r"In price.txt, on line 2:\n> forty\n\nToo *much*." in crew.heard()
    world.loopgen("decide", run, "good").exits(0)
    world.loopgen("workflow", "clean").exits(0).on_stdout("worktree removed")
    app.follow("Back to the run")
    app.follow("Changes")
    app.follow("price.txt")
    expect(page.locator("#outdated")).to_contain_text("delivered to build")
    page.get_by_role("radio", name="Removed line 2").click()
    comment.fill("Keep this.")
    app.inspect("changes-ended")
    app.button("Reopen the run with it").click()
    expect(page.locator(".subtitle .status")).to_have_text("needs you")
    expect(page.locator(".lines .removed + .comment")).to_contain_text("delivered to build")
    assert r"on the removed line 2:\n> twenty\n\nKeep this." in crew.heard()
