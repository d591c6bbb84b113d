"""The web app in a real browser, held to a clean console and to axe on every page that a test looks at."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import World
from playwright.sync_api import Locator, Page, expect

WIDE, NARROW = 1360, 390
# How many milliseconds anything is waited for.
PATIENCE = int(os.environ.get("LOOPGEN_E2E_PATIENCE", "90")) * 1000


class Delay:
    def __init__(self, page: Page) -> None:
        self.page = page

    def wait(self, count: int = 1) -> None:
        """Waits until at least `count` answers are held."""
        expect(self.page.locator("meta[name=held]").nth(count - 1)).to_be_attached()

    def release(self, index: int = 0) -> None:
        self.wait(index + 1)
        self.page.evaluate("index => delay.release(index)", index)


class App:
    def __init__(self, world: World, page: Page) -> None:
        self.world, self.page = world, page
        self.complaints: list[str] = []
        self.base = ""
        page.set_default_timeout(PATIENCE)
        self.resize(WIDE)
        page.on("console", lambda line: self.complaints.append(line.text) if line.type == "error" else None)
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("request", lambda request: self._watch(request.url))
        page.on("dialog", lambda dialog: dialog.accept())

    def resize(self, width: int) -> None:
        self.width = width
        self.page.set_viewport_size({"width": width, "height": 900})

    def start(self, command: str = "ui") -> subprocess.Popen[str]:
        """Starts the server, and opens the address that it prints."""
        if sources := os.environ.get("LOOPGEN_WEB_DIR"):
            self.world.env["LOOPGEN_WEB_DIR"] = sources
        server = self.world.start("loopgen", command, "--no-open", "--port", "0")
        assert server.stdout
        url = server.stdout.readline().split()[-1]
        self.base = url.rsplit("/", 1)[0]
        self.page.goto(url)
        return server

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=name)

    def follow(self, name: str) -> None:
        self.page.get_by_role("link", name=name).first.click()
        # A page is not drawn before its scripts have run, but Playwright can press keys in it.
        self.page.wait_for_load_state()

    def back(self) -> None:
        self.page.go_back()
        # A page that was left by sending its form comes back busy, and reloads itself.
        expect(self.page.locator("form[aria-busy=true]")).to_have_count(0)
        self.page.wait_for_load_state()

    @contextmanager
    def slow(self, address: str) -> Iterator["Delay"]:
        """Keeps from the page every answer whose address matches, until the block ends."""
        self.page.evaluate(DELAY, address)
        delay = Delay(self.page)
        yield delay
        delay.wait()
        self.page.evaluate("delay.end()")

    def click_twice(self, button: Locator, between: Callable[[], None]) -> None:
        """Clicks twice on the spot where `button` is at first, 0.7 s apart however slow the machine is."""
        button.scroll_into_view_if_needed()
        box = button.bounding_box()
        assert box
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        now = time.time()
        self.page.clock.set_fixed_time(now)
        self.page.mouse.click(x, y)
        between()
        self.page.clock.set_fixed_time(now + 0.7)
        self.page.mouse.click(x, y)
        self.page.clock.set_system_time(now + 60)

    def asks_before_leaving(self) -> bool:
        return not self.page.evaluate("dispatchEvent(new Event('beforeunload', { cancelable: true }))")

    def was_refused(self) -> None:
        """Excuses the line that the browser logs for the one request that a test meant to be refused."""
        assert ["422" in line for line in self.complaints] == [True], self.complaints
        self.complaints.clear()

    def inspect(self, name: str) -> None:
        """Checks the page as it stands in light, dark and narrow. $LOOPGEN_SCREENSHOTS names a folder for pictures.

        At phone width it only checks that the page fits, since the same test at desktop width tries all three looks.
        """
        page = self.page
        page.wait_for_load_state()
        if self.width == NARROW:
            assert page.evaluate("document.documentElement.scrollWidth") <= NARROW, f"{name} is too wide"
            return
        if not page.evaluate("'axe' in window"):
            page.evaluate((Path(os.environ["LOOPGEN_E2E_TOOLS"]) / "web/node_modules/axe-core/axe.min.js").read_text())
        for look, width in [("dark", WIDE), ("narrow", NARROW), ("light", WIDE)]:
            page.emulate_media(color_scheme="dark" if look == "dark" else "light")
            page.set_viewport_size({"width": width, "height": 900})
            if folder := os.environ.get("LOOPGEN_SCREENSHOTS"):
                is_short = page.evaluate("scrollTo(0, 0), document.body.scrollHeight < 2400")
                page.screenshot(path=Path(folder) / f"{name}-{look}.png", full_page=is_short, caret="initial")
            findings = [
                (finding["id"], [(node["target"], node["failureSummary"]) for node in finding["nodes"][:3]])
                for finding in page.evaluate(AXE)
                if finding["impact"] in ("serious", "critical")
            ]
            assert not findings, f"{name}, {look}: {json.dumps(findings, indent=1)}"
            assert page.evaluate("document.documentElement.scrollWidth") <= width, f"{name} is too wide, {look}"

    def _watch(self, url: str) -> None:
        if not url.startswith(self.base.rsplit("/", 1)[0]):
            self.complaints.append(f"a request went outside the app, or without its token: {url}")


DELAY = """address => {
  const [real, held] = [fetch, []];
  let isOver = false;
  window.fetch = async (url, options) => {
    const answer = await real(url, options);
    if (isOver || !new RegExp(address).test(url)) return answer;
    const mark = document.head.appendChild(Object.assign(document.createElement("meta"), { name: "held" }));
    return new Promise((resolve) => held.push(() => (mark.remove(), resolve(answer))));
  };
  window.delay = {
    release: (index) => held.splice(index, 1)[0](),
    end() {
      isOver = true;
      for (const release of held) release();
    },
  };
}"""

# A diff's first lines show each of its colours. Judging thousands more would take minutes.
AXE = """async () => {
  const context = { exclude: [".lines > :nth-child(n + 12)", ".file:nth-child(n + 5) .lines"] };
  return (await axe.run(context, { preload: false, resultTypes: ["violations"] })).violations;
}"""
