"""Setting a project up in the wizard, and coming back to change it."""

import json
import re
import shutil

import pytest
from harness import World
from playwright.sync_api import Locator, Page, expect

from web.app import App

pytestmark = pytest.mark.usefixtures("width")

LOOP_FILE = ".loopgen/loopgen.loop.yaml"
PACKAGE = json.dumps({"name": "shop", "scripts": {"test": "node --test", "lint": "eslint ."}})
OWN = """# Ours. Ask Ann before you change it.
version: 1
commands:
  test:   'sh test.sh'   # takes a minute
  lint: sh lint.sh
  smoke: |
    ./start.sh
    ./smoke.sh

packages:
  api: { path: api, commands: { test: pytest }, needs: [ui] } # Bo's
  ui: { path: ui }

adapters: [claude, cursor, ollama]
footprint: minimal
models:
  ollama: { model: qwen, baseUrl: "http://localhost:7777" } # through the tunnel

rules:
  - Money is an integer of cents. # since the audit
  - Never log a card number.

mcpServers:
  docs: { command: npx, args: [-y, docs-server] }
  wiki: { url: "https://wiki.example/mcp" }

defaults:
  stopCriteria: { maxIterations: 3 } # enough so far

loops:
  - id: release-notes
    goal: Write the notes for a release.
    verification: { checks: [lint, test] }

  - id: tidy
    goal: Tidy up. # Fridays
    verification: { checks: [lint] }
"""
CHANGED = """# Ours. Ask Ann before you change it.
version: 1
commands:
  test: sh test.sh --fast   # takes a minute
  # lint: left out
  smoke: |
    ./start.sh
    ./smoke.sh
  docs: mkdocs build

packages:
  api: { path: api, commands: { test: pytest, build: make }, needs: [] } # Bo's
  # ui: left out
  web:
    path: web

adapters: [claude, ollama]
footprint: minimal
models:
  ollama: { model: qwen, baseUrl: "http://localhost:7777" } # through the tunnel

rules:
  # since the audit
  - paths: [api/**]
    text: Never log a card number.
  - Dates are in UTC.

mcpServers:
  docs: { command: npx, args: [-y, docs-server], env: { TOKEN: "${TOKEN}" } }
  tracker:
    url: https://tracker.example/mcp

defaults:
  stopCriteria: { maxIterations: 5 } # enough so far

loops:
  - id: release-notes
    goal: Write the notes for a release.
    verification: { checks: [test] }
    stopCriteria:
      maxIterations: 2
  # Fridays
"""


def step(app: App, name: str) -> None:
    app.page.get_by_role("navigation", name="Steps").get_by_role("link", name=name).click()


def apply(app: App) -> None:
    app.page.locator("#apply").click()
    app.page.wait_for_url("**/setup/done*")


def ticked(page: Page, name: str) -> list[str]:
    return sorted(box.input_value() for box in page.locator(f"[name={name}]:checked").all())


def entry(page: Page, name: str) -> Locator:
    return page.locator(f'[data-entry^="{name}"]')


def test_choices_outlive_back_and_reload_and_mistakes_are_said_at_their_fields(app: App, world: World) -> None:
    world.write({"dogs'/package.json": PACKAGE})
    page = app.page
    app.start("init")
    folder = page.get_by_role("textbox", name="Folder")
    folder.fill("cats")
    app.button("Scan this folder").click()
    expect(folder).to_have_accessible_description(re.compile("cats"))
    app.was_refused()
    app.follow("dogs'")
    expect(page.get_by_text("There are no folders in this one")).to_be_visible()
    app.button("Scan this folder").click()

    page.get_by_label("test", exact=True).fill("make test")
    page.get_by_label("lint", exact=True).fill("")
    app.follow("Next: Loops")
    expect(page.locator("[data-unproved=lint-cleanup]")).to_be_visible()
    expect(page.locator("[data-unproved=test-repair]")).to_be_hidden()
    page.locator("[value=lint-cleanup]").uncheck()
    page.locator("[value=readme-refresh]").check()
    loops = ticked(page, "template")
    drafts = page.locator(".choice:has([data-unproved]:not([hidden])) strong")
    marked = drafts.all_text_contents()
    app.follow("Next: Agents")
    app.button("Ollama").click()
    page.keyboard.type("qwen")
    app.follow("Next: Limits")

    attempts = page.get_by_label("Attempts").first
    attempts.fill("2.5")
    expect(attempts).to_have_accessible_description("Give a whole number from 1 to 1,000.")
    app.follow("Next: Review")
    expect(attempts).to_be_focused()
    app.inspect("setup-wrong")
    step(app, "Commands")
    step(app, "Review")
    expect(attempts).to_be_focused()
    attempts.fill("5")
    page.get_by_label("Dollars").fill(".5")
    forbidden = page.get_by_label("Forbidden paths")
    forbidden.fill(".env\n./secrets")
    app.follow("Next: Review")
    expect(forbidden).to_be_focused()
    expect(forbidden).to_have_accessible_description(re.compile("secrets would never match"))
    app.was_refused()
    forbidden.fill(".env")

    app.follow("Runs")
    app.back()
    assert app.asks_before_leaving()
    page.reload()
    expect(page.get_by_text("is back as you left it")).to_be_visible()
    expect(drafts).to_have_text(marked)
    assert ticked(page, "template") == loops
    app.follow("Next: Review")
    apply(app)
    expect(page.get_by_role("heading", name="dogs' is set up")).to_be_visible()
    written = world.read(f"dogs'/{LOOP_FILE}")
    for line in ["test: make test\n", "# lint: left out", "model: qwen", "maxIterations: 5", "usd: 0.5"]:
        assert line in written

    app.back()
    expect(page.get_by_role("heading", name="Nothing to change")).to_be_visible()
    assert ticked(page, "template") == loops and not app.asks_before_leaving()


def test_a_set_up_from_a_terminal_is_told_and_takes_the_choices_on_top(app: App, world: World) -> None:
    world.write({"package.json": PACKAGE})
    page = app.page
    app.start("init")
    app.button("Scan this folder").click()
    page.get_by_label("test", exact=True).fill("make test")
    step(app, "Loops")
    page.locator("[value=readme-refresh]").check()
    step(app, "Review")
    expect(page.locator("#apply")).to_be_enabled()

    world.loopgen("apply", "--yes", "--adapters", "cursor").exits(0)
    world.write({LOOP_FILE: "# From the terminal.\n" + world.read(LOOP_FILE).replace("test: npm", "test: pnpm")})
    page.locator("#apply").click()
    expect(page.get_by_text("has changed since this page was opened")).to_be_visible()
    app.was_refused()
    app.button("Refresh the diff").click()
    expect(page.get_by_text("written elsewhere while you were choosing")).to_be_visible()
    expect(page.get_by_text("“test” was changed meanwhile too. Yours replaces: pnpm")).to_be_visible()
    expect(page.locator("#apply")).to_be_enabled()
    app.inspect("setup-overtaken")
    apply(app)
    written = world.read(LOOP_FILE)
    for line in ["# From the terminal.", "test: make test\n", "id: readme-refresh", "adapters: [cursor]"]:
        assert line in written


def test_the_last_page_says_what_is_missing_until_nothing_is(app: App, world: World) -> None:
    shutil.rmtree(world.project / ".git")
    world.write({"package.json": PACKAGE, ".claude/agents/loopgen-checker.md": "Mine.\n"})
    page = app.page
    gaps = page.get_by_role("region", name="What is missing").get_by_role("heading")
    app.start("init")
    app.button("Scan this folder").click()
    for kind in ["test", "lint"]:
        page.get_by_label(kind, exact=True).fill("")
    for pane, name in [("Loops", "template"), ("Agents", "adapter")]:
        step(app, pane)
        for value in ticked(page, name):
            page.locator(f"[name={name}][value={value}]").uncheck()
    step(app, "Review")
    apply(app)
    expect(page.get_by_role("heading", name="shop is not ready yet")).to_be_visible()
    expect(gaps).to_have_text(["No agent is chosen", "No loop has a check", "This folder is in no git repository"])
    app.inspect("setup-not-ready")

    world.git("init", "-q")
    app.follow("Give a command")
    page.get_by_label("test", exact=True).fill("node --test")
    step(app, "Loops")
    page.locator("[value=test-repair]").check()
    step(app, "Agents")
    page.locator("[name=adapter][value=claude]").check()
    step(app, "Review")
    apply(app)
    page.reload()
    expect(gaps).to_have_text(["1 file not written"])
    expect(page.get_by_text("not written by loopgen")).to_be_visible()
    app.follow("Review again")
    page.get_by_label("Overwrite it").check()
    expect(page.get_by_text("It will be overwritten")).to_be_visible()
    apply(app)
    expect(page.get_by_role("heading", name="shop is set up")).to_be_visible()


def test_someone_who_comes_back_changes_only_the_lines_that_they_mean_to(app: App, world: World) -> None:
    world.write({LOOP_FILE: OWN, "test.sh": "", "lint.sh": "", "api/main.py": "", "ui/main.js": "", "web/main.js": ""})
    world.loopgen("apply", "--yes").exits(0)
    world.write({".cursorrules": "Indent each level by four spaces.\n"})
    page = app.page
    app.start()
    app.follow("Set up")
    app.follow("Change them")
    expect(page.get_by_label("smoke")).to_have_value("./start.sh\n./smoke.sh")
    page.get_by_label("test", exact=True).fill("sh lost.sh")
    page.reload()
    app.button("Discard my changes").click()
    expect(page.get_by_label("test", exact=True)).to_have_value("sh test.sh")
    app.follow("See the diff")
    expect(page.get_by_role("heading", name="Nothing to change")).to_be_visible()
    app.back()

    page.get_by_label("test", exact=True).fill("sh test.sh --fast")
    page.get_by_label("lint", exact=True).fill("")
    app.button("Add a command").click()
    page.keyboard.type("docs")
    page.keyboard.press("Tab")
    page.keyboard.type("mkdocs build")
    entry(page, "the package api").locator("summary").click()
    entry(page, "the package api").get_by_label("Commands").fill("test: pytest\nbuild: make")
    page.get_by_label("Remove the package ui").check()
    app.button("Add a package").click()
    page.keyboard.type("web")
    entry(page, "a new package").get_by_label("Folder").fill("web")
    app.inspect("settings-commands")

    app.follow("Next: Loops")
    expect(page.locator("[data-unproved=tidy]")).to_be_visible()
    page.get_by_label("Keep the loop tidy").uncheck()
    page.get_by_text("Release notes", exact=True).first.click()
    entry(page, "the loop release-notes").get_by_label("Its own attempts").fill("2")
    app.inspect("settings-loops")

    app.follow("Next: Agents")
    page.locator("[name=adapter][value=cursor]").uncheck()
    app.button("Ollama").click()
    ollama = page.get_by_role("group", name="Ollama")
    expect(ollama.get_by_label("Model")).to_have_value("qwen")
    expect(ollama.get_by_label("Address")).to_have_value("http://localhost:7777")

    app.follow("Next: Rules")
    page.get_by_label("Remove the rule “Money").check()
    page.get_by_text("Never log a card number.").first.click()
    entry(page, "the rule “Never").get_by_label("Only for these paths").fill("api/**")
    app.button("Add a rule").click()
    page.keyboard.type("Dates are in UTC.")
    page.get_by_label("Remove the server wiki").check()
    docs = entry(page, "the server docs")
    docs.locator("summary").click()
    docs.get_by_label("Environment").fill("TOKEN=sk-ant-api03-Zx81hGf02LmQpR7tVw3yBn65")
    docs.locator("summary").click()
    app.follow("See the diff")
    expect(docs.get_by_label("Environment")).to_be_focused()
    expect(docs.get_by_label("Environment")).to_have_accessible_description(re.compile("holds a secret"))
    app.was_refused()
    app.inspect("settings-rules")
    docs.get_by_label("Environment").fill("TOKEN=${TOKEN}")
    app.button("Add a server").click()
    page.keyboard.type("unwanted")
    app.button("Drop the new server").click()
    app.button("Add a server").click()
    page.keyboard.type("tracker")
    page.get_by_label("Or the address").fill("https://tracker.example/mcp")

    app.follow("Next: Limits")
    page.get_by_role("spinbutton", name="Attempts").fill("5")
    page.reload()
    app.follow("Next: Review")
    expect(page.get_by_text("lint no longer checks release-notes")).to_be_visible()
    expect(page.locator(".file").first.locator("ins").first).to_contain_text("--fast   # takes a minute")
    app.inspect("settings-review")
    assert world.read(LOOP_FILE) == OWN
    apply(app)
    assert world.read(LOOP_FILE) == CHANGED
    assert not world.exists(".cursor") and "Dates are in UTC." in world.read(".claude/rules/loopgen.md")

    app.follow("in this app")
    step(app, "Rules")
    page.get_by_label("Import what they have").check()
    app.follow("See the diff")
    apply(app)
    assert "four spaces" in world.read(LOOP_FILE) and not world.exists(".cursorrules")
    assert all(comment in world.read(LOOP_FILE) for comment in re.findall("# .*", OWN))
    world.loopgen("check").exits(0)
