"""The fixtures of the tests in Chromium."""

import shutil
from collections.abc import Iterator

import pytest
from harness import World
from playwright.sync_api import Browser, expect, sync_playwright

from web.app import NARROW, PATIENCE, WIDE, App
from web.crew import Crew

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Browser]:
    chromium = shutil.which("chromium")
    assert chromium, "install Chromium, so that `chromium` is on PATH"
    env = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path_factory.mktemp("browser"))}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, env={**env})


@pytest.fixture
def app(world: World, browser: Browser) -> Iterator[App]:
    with browser.new_context() as context:
        app = App(world, context.new_page())
        yield app
        assert not app.complaints


@pytest.fixture(params=[WIDE, NARROW], ids=["desktop", "phone"])
def width(request: pytest.FixtureRequest, app: App) -> int:
    """Runs a test twice: in a desktop's window, and in a phone's."""
    app.resize(request.param)
    return app.width


@pytest.fixture
def shop(world: World) -> None:
    """A project whose test passes once there is a shipping rule."""
    world.write(
        {
            ".loopgen/loopgen.loop.yaml": "version: 1\ncommands: { test: sh test.sh }\n",
            "test.sh": "test -e src/shipping.js\n",
        }
    )
    world.commit("Add a check")


@pytest.fixture
def crew(world: World, shop: None) -> Crew:
    return Crew(world)
