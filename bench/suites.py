"""`loopgen run` against the bare test command, on three packages' source releases."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from measure import LOOPGEN, environment, medians, report

# A file, some text in it, and what takes its place.
Edit = tuple[str, str, str]


@dataclass(frozen=True)
class Package:
    name: str
    # Shell that leaves the release, ready to test, in the folder `release`.
    fetch: str
    test: str
    # A source file, and how a comment starts in it.
    source: tuple[str, str]
    # Both keep the tests passing as they stood.
    one_test_file: Edit
    every_test: Edit
    rounds: int = 5


PACKAGES = [
    Package(
        "flask",
        "python3 -m venv tools && tools/bin/pip download -q --no-deps --no-binary flask flask==3.1.2"
        " && tar xf flask-*.tar.gz && mv flask-3.1.2 release && cd release && python3 -m venv .venv"
        " && .venv/bin/pip install -q -e . pytest==8.4.2 asgiref==3.9.1 python-dotenv==1.1.1"
        " click==8.2.1 werkzeug==3.1.3",
        ".venv/bin/pytest -q",
        ("src/flask/helpers.py", "#"),
        ("tests/test_json.py", '"b": 23,', '"b": 24,'),
        ("tests/conftest.py", 'SECRET_KEY="test key"', 'SECRET_KEY="test " + "key"'),
    ),
    Package(
        "find-my-way",
        "npm pack -s find-my-way@9.3.0 && tar xf find-my-way-*.tgz && mv package release && cd release"
        " && npm pkg delete devDependencies && npm pkg set scripts.test='node --test test/*.test.js'"
        " && npm install -s --ignore-scripts proxyquire@2.1.3 rfdc@1.4.1",
        "npm test",
        ("index.js", "//"),
        ("test/find.test.js", "find('GET', '/a/b/c')", "find('GET', '/a/b/d')"),
        ("package.json", "node --test ", "node --no-warnings --test "),
    ),
    Package(
        "semver",
        "cargo init -q --vcs none --name fetch . && cargo add -q semver@=1.0.26 && cargo vendor -q"
        " && mv vendor/semver release && rm Cargo.toml",
        "cargo test",
        ("src/parse.rs", "//"),
        ("tests/test_version.rs", '(version("1.2.3"), "1.2.3")', '(version("1.2.4"), "1.2.4")'),
        ("tests/util/mod.rs", "Version::parse(text).unwrap()", "text.parse::<Version>().unwrap()"),
        rounds=15,
    ),
]


def run(argv: Sequence[str], folder: Path) -> None:
    """With the user's own toolchains and their settings, which a scratch home would hide."""
    variables = environment(Path.home()) | dict(os.environ)
    done = subprocess.run(argv, cwd=folder, env=variables, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(argv)} exited {done.returncode}:\n{done.stdout}{done.stderr}")


def prepare(package: Package, folder: Path) -> Path:
    run(["sh", "-c", package.fetch], folder)
    project = folder / "release"
    loop = {"id": "change", "goal": "Change it.", "verification": {"checks": ["test"]}}
    (project / ".loopgen").mkdir()
    loops = {"version": 1, "commands": {"test": package.test}, "loops": [loop]}
    (project / ".loopgen/loopgen.loop.yaml").write_text(json.dumps(loops))
    (project / ".gitignore").write_text(".venv/\n__pycache__/\nnode_modules/\ntarget/\nCargo.lock\n")
    run(["sh", "-c", "git init -q && git add -A && git commit -qm Release"], project)
    return project


def measure(package: Package, project: Path, edit: Edit | None) -> tuple[float, float]:
    """Seconds of the bare command, and of loopgen. The code changes before each, as it does in real work."""
    run(["git", "checkout", "-q", "."], project)
    if edit:
        file, old, new = edit
        text = (project / file).read_text()
        assert old in text, f"{file} lacks {old}"
        (project / file).write_text(text.replace(old, new, 1))
    source, comment = package.source
    numbers = itertools.count()

    def after_an_edit(argv: Sequence[str]) -> None:
        with (project / source).open("a") as file:
            file.write(f"{comment} {next(numbers)}\n")
        run(argv, project)

    subjects: dict[str, Callable[[], None]] = {
        "bare": partial(after_an_edit, ["sh", "-c", package.test]),
        "loopgen": partial(after_an_edit, [LOOPGEN, "run"]),
    }
    seconds = medians(subjects, rounds=package.rounds)
    return seconds["bare"], seconds["loopgen"]


def main() -> bool:
    met = []
    for package in PACKAGES:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["TMPDIR"] = scratch
            project = prepare(package, Path(scratch))
            for what, edit, limit in [
                ("only the code", None, 1.1),
                ("one test file", package.one_test_file, 1.4),
                ("what all tests use", package.every_test, 2.3),
            ]:
                bare, judged = measure(package, project, edit)
                met.append(report(f"{package.name}, {what} changed / bare ({bare:.1f} s)", judged / bare, limit))
    return all(met)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
