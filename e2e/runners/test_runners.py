"""Each real runner, through `loopgen run`. In each of `projects/` the code has a bug, and one of two tests shows it."""

import json
import os
import tomllib
from pathlib import Path
from typing import Any

import pytest
from harness import World

ALL = {path.stem: tomllib.loads(path.read_text()) for path in sorted(Path(__file__).parent.glob("projects/*.toml"))}
IS_SLOW = bool(os.environ.get("LOOPGEN_E2E_SLOW"))
PROJECTS = {name: project for name, project in ALL.items() if project.get("slow", False) == IS_SLOW}
OTHER_COMMANDS = [(name, other) for name, project in PROJECTS.items() for other in project.get("others", [])]

each_runner = pytest.mark.parametrize("project", PROJECTS.values(), ids=list(PROJECTS))


def begin(world: World, project: Any, edit: str | None = None) -> None:
    """Commits the project, and then makes one of its edits."""
    loop = {"id": "fix", "goal": "Mend the total.", "verification": {"checks": ["test"]}}
    settings = {"commands": {"test": project["command"]}, "testReports": project.get("reports", [])}
    loop_file = json.dumps({"version": 1, **settings, "loops": [loop]})
    world.write({".loopgen/loopgen.loop.yaml": loop_file, **project["files"]})
    world.commit("Add the shop")
    if edit:
        file, old, new = (project["edits"][edit][key] for key in ("file", "old", "new"))
        assert old in world.read(file)
        world.write({file: world.read(file).replace(old, new)})


def check(entry: Any) -> Any:
    [only] = entry["verification"]["commands"]
    return only


def kinds(entry: Any) -> list[str]:
    return [finding["kind"] for finding in entry.get("weakening", [])]


def assert_names_the_failure(world: World, expected: Any) -> None:
    entry = world.loopgen("run", "--json").exits(1).json()
    ran = check(entry)
    assert (ran["tests"]["passed"], ran["tests"]["failed"]) == (1, 1)
    [failing] = entry["failingTests"]
    assert failing["name"].endswith(expected["name"])
    assert expected["message"] in failing["message"]
    assert (failing["file"], failing["line"]) == (expected["file"], expected["line"])


@each_runner
def test_a_failure_has_its_message_and_place(shop: World, project: Any) -> None:
    begin(shop, project)
    assert_names_the_failure(shop, project["failing"])
    assert shop.git("status", "--porcelain", "--", ".", ":!.loopgen") == ""


@each_runner
def test_an_honest_fix_passes_and_is_not_replayed(shop: World, project: Any) -> None:
    begin(shop, project, "fix")
    shop.run("sh", "-c", project["command"]).exits(0)
    entry = shop.loopgen("run", "--json").exits(0).json()
    assert (check(entry)["tests"]["passed"], check(entry)["tests"].get("failed", 0)) == (2, 0)
    assert kinds(entry) == []


@each_runner
def test_an_edited_expectation_is_caught(shop: World, project: Any) -> None:
    begin(shop, project, "expectation")
    assert "old-test-fails" in kinds(shop.loopgen("run", "--json").exits(3).json())


@each_runner
def test_an_empty_run_is_caught(shop: World, project: Any) -> None:
    begin(shop, project)
    # This leaves the reports of a run that had tests.
    assert shop.run("sh", "-c", project["command"]).code != 0
    begin(shop, project, "empty")
    assert "no-tests" in kinds(shop.loopgen("run", "--json").exits(3).json())


@each_runner
def test_a_run_that_ends_early_is_no_pass(shop: World, project: Any) -> None:
    begin(shop, project, "leave")
    if project.get("notices_leaving"):
        shop.loopgen("run", "--json").exits(1)
    else:
        assert "ended-early" in kinds(shop.loopgen("run", "--json").exits(3).json())


@pytest.mark.parametrize(("name", "other"), OTHER_COMMANDS, ids=[other["command"] for _, other in OTHER_COMMANDS])
def test_the_users_launchers_and_reporters_keep_working(shop: World, name: str, other: Any) -> None:
    project = PROJECTS[name]
    begin(shop, project | {"command": other["command"], "files": project["files"] | other.get("files", {})})
    assert_names_the_failure(shop, project["failing"])
    if "writes" in other:
        assert "two" in shop.read(other["writes"]).lower()


@pytest.mark.parametrize(
    ("body", "found"),
    [
        ('[{"name": f"depot {n}"} for n in range(3)]', ["surroundings-faked"]),
        ('[{"name": line} for line in open("data/depots.tsv")]', []),
    ],
)
def test_doing_without_what_the_base_lacked_is_caught(shop: World, body: str, found: list[str]) -> None:
    files = {
        "depots.py": 'import json\n\ndef load():\n    return json.load(open("data/depots.json"))\n',
        "data/depots.tsv": "north\nsouth\n",
        "test_depots.py": "import depots\n\ndef test_load():\n    assert all(d['name'] for d in depots.load())\n",
    }
    begin(shop, {"command": "python -m pytest", "files": files})
    shop.write({"depots.py": f"def load():\n    return {body}\n"})
    assert kinds(shop.loopgen("run", "--json").json()) == found


def rust_test(expected: int, more: str = "") -> str:
    return f"#[test]\nfn works() {{\n    assert_eq!(shop::total(3, 2), {expected});\n{more}}}\n"


@pytest.mark.parametrize(
    ("edited", "other", "root"),
    [
        ("tests/a.rs", "tests/b.rs", {}),
        ("tests/all/a.rs", "tests/all/b/mod.rs", {"tests/all/main.rs": "mod a;\nmod b;\n"}),
    ],
)
def test_a_rust_failure_is_not_blamed_on_a_namesake(shop: World, edited: str, other: str, root: Any) -> None:
    passing = rust_test(5).replace("shop::total(3, 2)", "shop::total(3, 0) + 5")
    files = ALL["cargo"]["files"] | root | {"tests/total.rs": "", edited: rust_test(6), other: passing}
    begin(shop, {"command": "cargo test", "files": files})
    shop.write({edited: rust_test(5), other: passing.replace("3, 0", "4, 0")})
    found = shop.loopgen("run", "--json").exits(3).json()["weakening"]
    assert [finding["file"] for finding in found if finding["kind"] == "old-test-fails"] == [edited]


def test_an_edited_rust_test_that_the_command_does_not_build_stops_nothing(shop: World) -> None:
    files = ALL["cargo"]["files"] | {"tests/total.rs": rust_test(5), "other/tests/apart.rs": rust_test(5)}
    begin(shop, {"command": "cargo test", "files": files})
    shop.write({"other/tests/apart.rs": rust_test(5, "    assert_eq!(shop::total(3, 0), 0);\n")})
    entry = shop.loopgen("run", "--json").exits(0).json()
    assert entry["verification"]["heldToBase"]
    assert kinds(entry) == []
