"""Evidence by run and by test, in Chromium."""

import pytest
from harness import World
from playwright.sync_api import expect

from web.app import App
from web.crew import Crew

LOOPS = """version: 1
commands: { test: cases }
testReports: [results.xml]
loops:
  - { id: fix, goal: Work., verification: { checks: [test] } }
  - { id: quick, goal: Pass., verification: { commands: [test -d .] } }
"""
# Each line of the cases is a name, what is expected and the shell that must print it.
RUNNER = r"""
. ./price.sh
n=0 status=0
{
  echo '<testsuite name="prices">'
  while read -r name expected call; do
    n=$((n + 1)) got=$(eval "$call")
    echo "<testcase name='$name' file='tests/cases.txt' line='$n'>"
    [ "$got" = "$expected" ] || { status=1; echo "<failure message='__init__ wants $expected*1*1, got $got'>"
      echo "at tests/cases.txt:$n</failure>"; }
    echo '</testcase>'
  done < tests/cases.txt
  echo '</testsuite>'
} > results.xml
exit $status
"""
MENDING = """version: 1
steps:
  mend: { agent: claude, prompt: '@mend' }
  test: { check: [test], next: { pass: done, fail: mend } }
"""


def prices(double: int, triple: int, more: str = "") -> dict[str, str]:
    return {"price.sh": f"double() {{ echo $(($1 * {double})); }}\ntriple() {{ {more}echo $(($1 * {triple})); }}\n"}


@pytest.mark.usefixtures("width")
def test_a_failure_is_found_by_run_and_by_test(app: App, world: World) -> None:
    page = app.page
    world.install("cases", RUNNER)
    world.write({".loopgen/loopgen.loop.yaml": LOOPS, ".loopgen/workflows/mending.yaml": MENDING, **prices(2, 4)})
    world.write({"tests/cases.txt": "doubles 4 double 2\ntriples 6 triple 2\n", ".gitignore": "results.xml\n"})
    world.commit("Add prices")
    app.start()
    app.follow("Evidence")
    app.inspect("evidence-empty")
    world.loopgen(*page.locator(".command pre").inner_text().split()[1:]).exits(1)
    expect(page.locator(".figures")).to_contain_text("0 of 1 runs")

    tabs = page.get_by_role("navigation", name="Source")
    tabs.get_by_role("link", name="Runs").click()
    rows = page.locator("#entries > a")
    expect(rows).to_have_count(1)
    page.get_by_role("searchbox").fill("doub")
    world.write(prices(5, 4))
    world.env["CLAUDE_CODE_SESSION_ID"] = "talk-1"
    world.loopgen("run", "fix").exits(1)
    del world.env["CLAUDE_CODE_SESSION_ID"]
    world.write(prices(2, 3, "[ -f ~/tried ] || { touch ~/tried; return; }; "))
    world.loopgen("run", "fix").exits(0)
    world.write({**prices(2, 4), "tests/cases.txt": "doubles 4 double 2\n"})
    world.loopgen("run", "fix").exits(3)
    world.git("checkout", "tests/cases.txt")
    Crew(world).step("mend", "[ ! -f ~/once ] || sed -i 's/ 4)/ 3)/' price.sh; touch ~/once")
    world.loopgen("workflow", "run", "mending", "Mend the prices").exits(0)
    expect(rows).to_have_count(6)
    app.inspect("evidence-runs")

    # The list changed around what was being typed.
    page.get_by_role("searchbox").press("Enter")
    expect(rows).to_have_count(1)
    page.reload()
    rows.click()
    broke, old = page.locator(".ran .tests > li").all()
    expect(broke).to_contain_text("new failure")
    expect(broke).to_contain_text("tests/cases.txt:1")
    expect(broke.locator("pre")).to_contain_text("__init__ wants 4*1*1, got 10")
    expect(old).to_contain_text("already broken")
    expect(page.locator("#origin")).to_contain_text("talk-1")
    app.inspect("evidence-run")
    old.get_by_role("link").click()
    expect(rows).to_have_count(4)
    app.back()
    app.back()
    expect(page.get_by_role("searchbox")).to_have_value("doub")

    app.follow("Clear the filters")
    page.get_by_label("Result").select_option("flaky")
    app.button("Filter").click()
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text("triples (flaky)")
    page.get_by_label("Result").select_option("failed")
    page.get_by_label("Loop or workflow").select_option("mending")
    app.button("Filter").click()
    page.wait_for_url("**/*loop=mending*")
    rows.click()
    expect(page.locator("#origin")).to_contain_text("Claude Code, round 1")
    page.locator("#origin").get_by_role("link", name="mend", exact=True).click()
    expect(page.get_by_role("heading", name="Mend the prices")).to_be_visible()

    app.follow("Evidence")
    tabs.get_by_role("link", name="Trends").click()
    expect(page.locator(".figures")).to_contain_text("0 of 3 pieces of work")
    expect(page.locator(".figures")).to_contain_text("$1.00")
    app.inspect("evidence-trends")
    app.follow("old-test-fails")
    expect(rows).to_contain_text("held for review")
