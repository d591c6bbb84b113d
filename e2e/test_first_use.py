"""What a newcomer does: the README, the guide and the web app. `.ci/install-test` runs this on each install."""

import re
import shutil
import urllib.request
from http.cookiejar import CookieJar
from pathlib import Path

import pytest
from harness import World

TOP = Path(__file__).resolve().parent.parent
CHANGING = re.compile(r"review-[0-9a-f]{8}|\(\d+\.\ds\)")


def blocks(page: str) -> list[tuple[str, list[str]]]:
    """Each fenced block's language and lines."""
    found = re.findall(r"```(\w+)\n(.*?)```", (TOP / page).read_text(), re.DOTALL)
    return [(language, text.splitlines()) for language, text in found]


def commands(page: str) -> list[str]:
    return [line for language, lines in blocks(page) if language == "sh" for line in lines]


def assert_is_excerpt(lines: list[str], output: str) -> None:
    """They are whole lines of the output, in its order, apart from ids and times."""
    rest = iter(CHANGING.sub("", output).splitlines())
    for line in lines:
        assert CHANGING.sub("", line) in rest, f"{line!r} is not in\n{output}"


class Reader:
    """Types each command into a shell, and keeps its folder and what the last one printed."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.folder = world.folder / "loopgen"
        self.output = ""

    def types(self, line: str) -> None:
        if line.startswith("cd "):
            self.folder = (self.folder / line.removeprefix("cd ")).resolve()
            return
        if gate := re.search(r"review-\w+", self.output):
            line = re.sub(r"review-\w+", gate[0], line)
        ran = self.world.run("sh", "-c", f"exec 2>&1; {line}", cwd=self.folder)
        self.output = ran.exits(3 if "\nWAITING " in ran.stdout else 0).stdout


@pytest.fixture
def reader(world: World) -> Reader:
    """Starts in what stands for a clone of loopgen, as far as the docs use one."""
    shutil.rmtree(world.project)
    shutil.copytree(TOP / "examples", world.folder / "loopgen/examples")
    (world.bin / "npm").symlink_to(shutil.which("npm") or pytest.fail("npm is not installed"))
    return Reader(world)


def test_the_guide_works_as_written(reader: Reader):
    install, *rest = commands("docs/guide.md")
    assert (install, len(rest)) == ("cargo install --locked --path .", 8)
    assert not any(re.search(r"[;&|]", line) for line in rest), "one command a line, so that the count is honest"
    for language, lines in blocks("docs/guide.md"):
        if language == "text":
            assert_is_excerpt(lines, reader.output)
            continue
        # `.ci/install-test` does the installing.
        for line in (line for line in lines if line != install):
            reader.types(line)
            assert "ran no test" not in reader.output
    reader.types("loopgen audit check --require change")


def test_the_readme_works_as_written(reader: Reader):
    preview, tests, apply = commands("README.md")
    assert tests.startswith("cargo test --workspace")
    reader.types(preview.replace("cargo run --", "loopgen"))
    assert "+++ b/.codex/hooks.json" in reader.output

    # Nobody is here to answer `apply`.
    for line in ("node examples/new-shop.mjs ../shop", "cd ../shop", apply.replace("apply", "apply --yes", 1)):
        reader.types(line)
    reader.types("git switch cheat")
    command, *shown = dict(blocks("README.md"))["console"]
    reader.types(command.removeprefix("$ "))
    assert_is_excerpt(shown, reader.output)


def test_the_web_app_is_served(world: World):
    server = world.start("loopgen", "init", "--port", "0", "--no-open")
    assert server.stdout
    address = next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
    browser = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(CookieJar())
    )
    assert "loopgen" in browser.open(address).read().decode()
