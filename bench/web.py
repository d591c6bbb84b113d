"""What 1,000 finished runs and 100,000 ledger entries cost each page of the web app."""

import http.client
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from ledger import BRANCHES, ENTRIES_EACH, LOOPS, WORKFLOW, make_project, shell
from measure import LOOPGEN, Command, environment, medians, report

RUNS = 1_000
# The runs and the entries are spread over this many days, which the trends draw one by one.
DAYS = 30
PAGES = (
    "runs inbox task conversations workflows workflows/build-review goals setup evidence evidence/runs evidence/trends"
)


class App:
    def __init__(self, address: str) -> None:
        parts = urlsplit(address)
        self.connection = http.client.HTTPConnection(parts.netloc)
        self.base = parts.path.rsplit("/", 1)[0]

    def get(self, page: str) -> str:
        self.connection.request("GET", f"{self.base}/{page}")
        answer = self.connection.getresponse()
        text = answer.read().decode()
        if answer.status != 200:
            raise SystemExit(f"{page} answered {answer.status}: {text}")
        return text

    def visit(self, page: str) -> None:
        self.get(page)

    def seconds(self, page: str) -> float:
        started = time.perf_counter()
        self.get(page)
        return time.perf_counter() - started


@contextmanager
def serve(project: Path) -> Iterator[App]:
    argv = [LOOPGEN, "ui", "--no-open", "--port", "0", "--json"]
    env = {**environment(project.parent), "PATH": str(tools(project.parent))}
    with subprocess.Popen(argv, cwd=project, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address = next(found for line in server.stdout if (found := re.search(r'http://[^"]+', line)))
            yield App(address[0])
        finally:
            server.terminate()


def tools(home: Path) -> Path:
    """A folder for PATH that has git, and no agent."""
    folder = home / "bin"
    if not folder.exists():
        folder.mkdir()
        (folder / "git").symlink_to(shutil.which("git") or "git")
    return folder


def make_empty(project: Path) -> Path:
    (project / ".loopgen/workflows").mkdir(parents=True)
    (project / ".loopgen/loopgen.loop.yaml").write_text(LOOPS)
    (project / ".loopgen/workflows/check.yaml").write_text(WORKFLOW)
    shell(project, "git init -q -b main; git add -A; git commit -qm Work")
    return project


def add_runs(project: Path) -> None:
    """Finishes one run, and copies its journal, its branch and the place of its worktree under other ids and times."""
    shell(project, f"{LOOPGEN} workflow run check 'Check it.'")
    (real,) = (project / ".loopgen/local/runs").glob("*/journal.jsonl")
    journal = real.read_text()
    today = json.loads(journal.splitlines()[0])["at"][:10]
    (entry,) = (project / ".git/worktrees").iterdir()
    worktree = Path((entry / "gitdir").read_text().strip()).parent
    branches = ""
    for number in range(RUNS - 1):
        name = f"{(int(real.parent.name, 16) + 1 + number) % 16**6:06x}"
        day = datetime.now(UTC) - timedelta(days=1 + number % DAYS)
        copy = journal.replace(f'"{real.parent.name}"', f'"{name}"').replace(f'"{today}T', f'"{day:%Y-%m-%d}T')
        copy = re.sub(r'("entryId":")[0-9a-f]{6}', rf"\g<1>{name}", copy)
        (real.parent.with_name(name)).mkdir()
        (real.parent.with_name(name) / real.name).write_text(copy)
        branches += f"create refs/heads/loopgen/check-it-{name} HEAD\n"
        files = {
            entry.with_name(name) / "HEAD": f"ref: refs/heads/loopgen/check-it-{name}",
            entry.with_name(name) / "commondir": "../..",
            entry.with_name(name) / "gitdir": str(worktree.with_name(name) / ".git"),
            worktree.with_name(name) / ".git": f"gitdir: {entry.with_name(name)}",
        }
        for path, text in files.items():
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"{text}\n")
    Command(["git", "update-ref", "--stdin"], project, branches.encode())()


def main() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        empty = make_empty(Path(folder, "empty"))
        long = make_project(Path(folder, "long"), BRANCHES, DAYS)
        add_runs(long)
        print(f"{RUNS:,} finished runs, each with its branch and worktree")
        print(f"{BRANCHES * ENTRIES_EACH:,} entries in {BRANCHES:,} files")
        with serve(empty) as small, serve(long) as large:
            print(f"the first page, which reads every journal: {large.seconds('runs') * 1000:.0f} ms")
            print(f"the first evidence page, which checks the ledger: {large.seconds('evidence') * 1000:.0f} ms")
            assert f"{RUNS:,}" in large.get("runs") and f"{BRANCHES * ENTRIES_EACH + 2:,}" in large.get("evidence")
            # Until the files are two seconds old, their times cannot show whether they have changed again.
            time.sleep(2)
            met = []
            for page in PAGES.split():
                seconds = medians({"empty": partial(small.visit, page), "long": partial(large.visit, page)}, rounds=41)
                what = f"{page}, against an empty project ({seconds['empty'] * 1000:.1f} ms)"
                met.append(report(what, seconds["long"] / seconds["empty"], 1.5))
            pulse = medians({"pulse": partial(large.visit, "pulse")})["pulse"]
            print(f"an open page's look at every file's stamp, once a second: {pulse * 1000:.0f} ms")
            shell(long, f"{LOOPGEN} run quick")
            print(f"the first evidence page after a new entry: {large.seconds('evidence') * 1000:.0f} ms")
            return all(met)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
