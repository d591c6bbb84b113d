"""The form for a new task."""

import json
import re
from typing import Any

import pytest
from harness import World
from playwright.sync_api import expect

from web.app import App

pytestmark = pytest.mark.usefixtures("width", "shop")

SHIP = """version: 1
steps:
  ask: { gate: "Go on?" }
  ship: { pullRequest: draft }
"""
ISSUE = {"title": "Shipping is dear", "body": "It should be free.", "url": "https://example.com/shop/issues/7"}
GH = f"""echo "$*" >> ~/gh.log
case $* in
  "issue view 7"*) echo '{json.dumps(ISSUE)}';;
  issue*) echo 'no such issue' >&2; exit 1;;
  *) echo https://example.com/shop/pull/1;;
esac"""


@pytest.fixture(autouse=True)
def ahead(world: World, shop: None) -> None:
    """The branch `wip` is checked out, with a commit that origin lacks and a file that is in no commit."""
    world.write({".loopgen/workflows/ship.yaml": SHIP})
    world.commit("Add a workflow")
    world.git("init", "-q", "--bare", world.folder / "remote.git")
    world.git("remote", "add", "origin", world.folder / "remote.git")
    world.git("push", "-q", "origin", "main")
    world.git("checkout", "-q", "-b", "wip")
    world.write({"private.txt": ""})
    world.commit("Try something")
    world.write({"notes.txt": ""})
    world.install("gh", GH)


def start(app: App) -> Any:
    """Starts the run, waits for its gate, and returns how it was set up."""
    app.button("Start the run").click()
    expect(app.page.get_by_role("heading", name="Go on?")).to_be_visible()
    run = app.page.url.rsplit("/", 1)[1]
    [journal] = (app.world.project / ".loopgen/local/runs" / run).glob("*.jsonl")
    return json.loads(journal.read_text().splitlines()[0])["setup"]


def test_a_task_shows_what_it_will_push_and_starts_where_it_is_told(app: App, world: World) -> None:
    page = app.page
    task, outset = page.get_by_label("What should be done?"), page.locator("#outset")
    address = "https://github.com/acme-incorporated/the-payments-platform-of-the-web-shop/issues"
    app.start()
    app.follow("New task")
    task.fill(f"Fix {address}/4711")
    page.get_by_role("radio", name="one-agent").check()
    expect(outset).to_contain_text("This workflow pushes nothing")
    page.get_by_role("radio", name="ship").check()
    page.get_by_label("The work is for").select_option(label="main")
    expect(outset).to_contain_text("A pull request into main")
    expect(outset).to_contain_text("1 commit that you have not pushed")
    expect(outset.get_by_role("listitem")).to_contain_text("Try something")
    expect(page.get_by_role("link", name="also pushes 1 earlier commit")).to_be_visible()
    app.inspect("task-unpushed")
    app.button("Start from origin/main instead").click()
    expect(outset).to_contain_text("pushes only the run's own commits")

    folded, dollars = page.get_by_text("Agent and budget"), page.get_by_label("Dollars")
    folded.click()
    dollars.fill("0")
    folded.click()
    app.button("Start the run").click()
    expect(dollars).to_be_focused()
    expect(dollars).to_have_accessible_description("Give a number above 0, up to 1,000,000.")
    app.inspect("task-wrong")
    dollars.fill(".5")
    app.follow("Runs")
    app.back()
    assert app.asks_before_leaving()
    page.reload()
    expect(outset).to_contain_text("pushes only the run's own commits")
    setup = start(app)
    assert world.loopgen("workflow", "status", setup["id"], "--json").json()["budget"]["usd"] == 0.5
    assert not setup.get("unattended")
    world.loopgen("decide", "ask", "approve").exits(0)
    assert re.search("--title Fix .*issues/4711 .*--base main", world.read(world.home / "gh.log"))
    assert "private.txt" not in world.git("-C", world.folder / "remote.git", "ls-tree", setup["branch"]["name"])

    app.back()
    expect(task).to_be_empty()
    task.fill(f"Fix {address}/4712")
    page.get_by_role("radio", name="ship").check()
    start(app)
    app.follow("Runs")
    for number in [4711, 4712]:
        expect(page.get_by_role("link", name=f"issues/{number}")).to_be_visible()


def test_a_task_from_an_issue_starts_unattended_from_uncommitted_work(app: App, world: World) -> None:
    page = app.page
    issue, origin = page.get_by_label("Or a GitHub issue"), page.get_by_role("combobox", name="Start from")
    app.start()
    app.follow("New task")
    page.get_by_role("radio", name="ship").check()
    for typed, field, words in [
        ("", page.get_by_label("What should be done?"), "task is empty"),
        ("seven", issue, "names no issue"),
        ("8", issue, "no such issue"),
    ]:
        issue.fill(typed)
        app.button("Start the run").click()
        expect(field).to_have_accessible_description(re.compile(words))
        app.was_refused()
    issue.fill("#7")
    expect(page.locator(".wrong")).to_have_count(0)
    page.get_by_label("What should be done?").fill("Mind the tax.")
    page.get_by_text("Agent and budget").click()
    page.get_by_label("Let agents settle their own questions").check()
    expect(page.locator("#outset")).to_contain_text("without your changes to notes.txt")
    page.get_by_label("Start from my uncommitted work").check()
    origin.select_option(label="main")
    app.button("Start the run").click()
    expect(origin).to_have_accessible_description(re.compile("builds on HEAD, not on main"))
    app.was_refused()
    origin.select_option(label="This checkout (wip)")
    page.reload()
    expect(page.locator("#outset")).to_contain_text("with your changes to notes.txt")

    setup = start(app)
    assert setup["task"].startswith("Shipping is dear\n\nResolves") and setup["task"].endswith("Mind the tax.")
    assert setup["unattended"] and "notes.txt" in world.git("ls-tree", setup["branch"]["start"])
