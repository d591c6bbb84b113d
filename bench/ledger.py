"""What a ledger of 100,000 entries costs `loopgen run` and `loopgen audit verify`."""

import hashlib
import json
import sys
import tempfile
import uuid
from pathlib import Path

from measure import LOOPGEN, Command, medians, report, report_growth

ENTRIES = 100_000
LEDGER = ".loopgen/audit.jsonl"
# The checks do nothing, so that all of a run's time is loopgen's own.
LOOPS = """version: 1
loops:
  - { id: quick, goal: Pass., verification: { commands: ["true"] } }
  - { id: failing, goal: Fail., verification: { commands: ["false"] } }
"""


def commit(project: Path) -> None:
    Command(["git", "add", "-A"], project)()
    Command(["git", "commit", "-qm", "Work"], project)()


def make_project(project: Path) -> Path:
    (project / ".loopgen").mkdir(parents=True)
    (project / ".loopgen/loopgen.loop.yaml").write_text(LOOPS)
    Command(["git", "init", "-q"], project)()
    commit(project)
    return project


def fill_ledger(project: Path, entries: int) -> None:
    """Repeats the entry of a real run, each time with a new id, in the form that loopgen writes."""
    Command([LOOPGEN, "run", "quick"], project)()
    entry = json.loads((project / LEDGER).read_text())
    del entry["hash"]
    with (project / LEDGER).open("w") as ledger:
        for number in range(entries):
            entry["entryId"] = str(uuid.UUID(int=number))
            body = json.dumps(entry, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
            entry["prevHash"] = digest = hashlib.sha256(body.encode()).hexdigest()
            ledger.write(f'{body[:-1]},"hash":"{digest}"}}\n')
    commit(project)


def main() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        empty, tenth, long = (make_project(Path(folder, name)) for name in ("empty", "tenth", "long"))
        fill_ledger(tenth, ENTRIES // 10)
        fill_ledger(long, ENTRIES)
        print(f"{ENTRIES:,} committed entries, {(long / LEDGER).stat().st_size / 2**20:.0f} MiB")

        met = []
        # The failing loop has never passed, so counting its failures finds no place to stop.
        for loop, status in (("quick", 0), ("failing", 1)):
            runs = {at.name: Command([LOOPGEN, "run", loop], at, status=status) for at in (empty, long)}
            seconds = medians(runs, rounds=31)
            met.append(report(f"run {loop}, against an empty ledger", seconds["long"] / seconds["empty"], 1.2))

        verify = Command([LOOPGEN, "audit", "verify"], long)
        seconds = medians({"verify": verify, "openssl": Command(["openssl", "dgst", "-sha256", LEDGER], long)})
        met.append(report("audit verify, against openssl dgst -sha256", seconds["verify"] / seconds["openssl"], 5))
        met.append(report("audit verify, peak memory", verify.peak_mib(), 48, " MiB"))
        met.append(report_growth("audit verify", Command(verify.argv, tenth), verify))
        return all(met)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
