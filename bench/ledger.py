"""What a ledger of 100,000 entries from 5,000 merged branches costs a run, the gate and a workflow."""

import hashlib
import json
import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from measure import LOOPGEN, Command, medians, report, report_growth

BRANCHES = 5_000
ENTRIES_EACH = 20
# The first checks do nothing, so that all of a run's time is loopgen's own.
LOOPS = """version: 1
commands: { test: "true" }
loops:
  - { id: quick, goal: Pass., verification: { checks: [test] } }
  - { id: failing, goal: Fail., verification: { commands: ["false"] } }
  - { id: one-second, goal: Wait., verification: { commands: [sleep 1] } }
"""
WORKFLOW = "version: 1\nsteps:\n  test: { check: [test] }\n"


def shell(project: Path, script: str) -> None:
    Command(["sh", "-ec", script], project)()


def branches(entry: dict[str, object], count: int, days: int) -> Iterator[str]:
    """For `git fast-import`: each adds a file of entries like a real run's, and is merged."""
    who = "committer Benchmark <benchmark@example.com> 1767225600 +0000\ndata 4\nWork\n"
    yield "reset refs/heads/main\nfrom refs/heads/main^0\n"
    for number in range(count):
        lines = []
        if days:
            entry["timestamp"] = f"{datetime.now(UTC) - timedelta(days * (1 - number / count)):%Y-%m-%dT%H:%M:%SZ}"
        for run in range(ENTRIES_EACH):
            entry["entryId"] = f"{number:08x}-{run}"
            body = json.dumps(entry, sort_keys=True, separators=(",", ":"))
            entry["prevHash"] = digest = hashlib.sha256(body.encode()).hexdigest()
            lines.append(f'{body[:-1]},"hash":"{digest}"}}\n')
        text = "".join(lines)
        add = f"M 100644 :1 .loopgen/audit/20260101-{number:09}-work-{number:08x}.jsonl\n"
        yield f"blob\nmark :1\ndata {len(text)}\n{text}\n"
        yield f"commit refs/heads/merged\nmark :2\n{who}from {':3' if number else 'refs/heads/main^0'}\n{add}\n"
        yield f"commit refs/heads/main\nmark :3\n{who}merge :2\n{add}\n"


def make_project(project: Path, count: int, days: int = 0) -> Path:
    """On a branch that has one change, and has committed its pass. The other entries are from the last `days`."""
    (project / ".loopgen/workflows").mkdir(parents=True)
    (project / ".loopgen/loopgen.loop.yaml").write_text(LOOPS)
    (project / ".loopgen/workflows/check.yaml").write_text(WORKFLOW)
    save = "git add -A; git -c gc.auto=0 commit -qm Work"
    shell(project, f"git init -q -b main; {save}; {LOOPGEN} run quick; {save}")
    entry = json.loads((project / ".loopgen/audit.jsonl").read_text())
    entry["prevHash"] = entry.pop("hash")
    Command(["git", "fast-import", "--quiet"], project, "".join(branches(entry, count, days)).encode())()
    shell(project, f"git reset -q --hard; git switch -qc work; echo new > file; {LOOPGEN} run quick; {save}")
    return project


def main() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        sizes = {"empty": 0, "tenth": BRANCHES // 10, "long": BRANCHES}
        empty, tenth, long = (make_project(Path(folder, name), count) for name, count in sizes.items())
        size = sum(file.stat().st_size for file in (long / ".loopgen/audit").iterdir())
        print(f"{BRANCHES * ENTRIES_EACH:,} committed entries, {size / 2**20:.0f} MiB")

        verify = Command([LOOPGEN, "audit", "verify"], long)
        check = Command([LOOPGEN, "audit", "check", "--base", "main", "--require", "quick", "--commit", "HEAD"], long)
        openssl = Command(["sh", "-c", "openssl dgst -sha256 .loopgen/audit/*"], long)
        seconds = medians({"verify": verify, "check": check, "openssl": openssl})
        workflow = Command([LOOPGEN, "workflow", "run", "check", "Check it."], long)
        met = [
            report("audit verify, against openssl dgst -sha256", seconds["verify"] / seconds["openssl"], 5),
            report("audit check, against audit verify", seconds["check"] / seconds["verify"], 2),
            report("audit verify, peak memory", verify.peak_mib(), 48, " MiB"),
            report("workflow run, peak memory", workflow.peak_mib(), 47, " MiB"),
            report_growth("audit verify", Command(verify.argv, tenth), verify),
        ]
        # The failing loop has never passed, so counting its failures finds no place to stop.
        # Git lists the ledger's 5,000 files as it does any others, which shows beside a check that does nothing.
        for loop, status, limit in (("one-second", 0, 1.1), ("quick", 0, 2), ("failing", 1, 2)):
            runs = {at.name: Command([LOOPGEN, "run", loop], at, status=status) for at in (empty, long)}
            seconds = medians(runs, rounds=21)
            what = f"run {loop}, against an empty ledger ({seconds['empty'] * 1000:.0f} ms)"
            met.append(report(what, seconds["long"] / seconds["empty"], limit))
        return all(met)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
