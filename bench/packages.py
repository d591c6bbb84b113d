"""`loopgen run` in a workspace of 50 packages, against its own `--all`, turbo and nx; and checks side by side."""

import itertools
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import LOOPGEN, Command, medians, report

PACKAGES = 50
TEST = """const test = require("node:test");
test("is a number", () => require("node:assert").equal(typeof require("./index.js"), "number"));
"""
QUIET = ["env", "TURBO_TELEMETRY_DISABLED=1", "TURBO_NO_UPDATE_NOTIFIER=1", "NX_NO_CLOUD=true"]


def write(project: Path, files: dict[str, object]) -> None:
    for name, content in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(content if isinstance(content, str) else json.dumps(content))


def commit(project: Path) -> None:
    Command(["sh", "-c", "git init -qb main && git add -A && git commit -qm Start && git switch -qc work"], project)()


def workspace(project: Path) -> None:
    """Each package needs the one of half its number, so the last is a leaf."""
    files: dict[str, object] = {
        "package.json": {
            "name": "shop",
            "packageManager": "npm@10.8.2",
            "workspaces": ["packages/*"],
            "scripts": {"test": "npm test --workspaces"},
            "devDependencies": {"nx": "24.1.1", "turbo": "2.11.18"},
        },
        "turbo.json": {"tasks": {"test": {}}},
        "nx.json": {"analytics": False, "targetDefaults": {"test": {"cache": True}}},
        ".gitignore": "node_modules\n.turbo\n.nx\n",
    }
    for number in range(PACKAGES):
        needs = {f"p{number // 2}": "*"} if number else {}
        manifest = {"name": f"p{number}", "version": "1.0.0", "scripts": {"test": "node --test"}, "dependencies": needs}
        terms = ["1", *(f'require("{name}")' for name in needs)]
        files[f"packages/p{number}/package.json"] = manifest
        files[f"packages/p{number}/index.js"] = f"module.exports = {' + '.join(terms)};\n"
        files[f"packages/p{number}/index.test.js"] = TEST
    write(project, files)
    # The registry is named in the user's own settings.
    Command(["env", f"HOME={Path.home()}", "npm", "install", "--ignore-scripts", "--no-audit"], project)()
    Command([LOOPGEN, "apply", "--yes"], project)()
    commit(project)


def narrowing(project: Path) -> list[bool]:
    workspace(project)
    turbo = [*QUIET, "node_modules/.bin/turbo", "run", "test"]
    nx = [*QUIET, "node_modules/.bin/nx"]
    numbers = itertools.count()

    def after_an_edit(*argv: str) -> Callable[[], None]:
        def take() -> None:
            with (project / f"packages/p{PACKAGES - 1}/index.js").open("a") as file:
                file.write(f"// {next(numbers)}\n")
            Command(argv, project)()

        return take

    try:
        idle = medians(
            {
                "loopgen": Command([LOOPGEN, "run"], project),
                "turbo": Command(turbo, project),
                "nx": Command([*nx, "run-many", "-t", "test"], project),
            },
            rounds=15,
        )
        leaf = after_an_edit(LOOPGEN, "run")
        # These two are close, and the other two take seconds.
        near = medians({"loopgen": leaf, "turbo": after_an_edit(*turbo, "--affected")}, rounds=41)
        far = medians(
            {
                "loopgen": leaf,
                "nx": after_an_edit(*nx, "affected", "-t", "test", "--base=main"),
                "all": after_an_edit(LOOPGEN, "run", "--all"),
            },
            rounds=5,
        )
    finally:
        Command([*nx, "daemon", "--stop"], project)()
    for what, seconds in (("nothing to do", idle), ("one leaf changed", far | near)):
        print(f"{what}:", ", ".join(f"{name} {time * 1000:.0f} ms" for name, time in seconds.items()))
    return [
        report("one leaf changed / run --all", far["loopgen"] / far["all"], 0.1),
        report("one leaf changed / turbo", near["loopgen"] / near["turbo"], 1),
        report("one leaf changed / nx", far["loopgen"] / far["nx"], 1),
        report("nothing to do / the faster of turbo and nx", idle["loopgen"] / min(idle["turbo"], idle["nx"]), 0.333),
    ]


def side_by_side(project: Path) -> bool:
    names = ["lint", "typecheck", "test"]
    loop = {"id": "change", "goal": "Change it.", "verification": {"checks": names}}
    file = {"version": 1, "parallel": True, "commands": dict.fromkeys(names, "sleep 2"), "loops": [loop]}
    write(project, {".loopgen/loopgen.loop.yaml": file})
    commit(project)
    seconds = medians({"three": Command([LOOPGEN, "run"], project), "one": Command(["sleep", "2"], project)}, rounds=3)
    return report("three checks of two seconds / one of them", seconds["three"] / seconds["one"], 1.15)


def main() -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        return all([*narrowing(Path(scratch, "workspace")), side_by_side(Path(scratch, "waits"))])


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
