"""What `loopgen team report` costs for 200 members and 100,000 runs."""

import json
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

from measure import LOOPGEN, Command, environment, medians, report, report_growth

MEMBERS = 200
RUNS = 100_000
WORKFLOWS = ("plan-build-review", "bug-fix", "build-review", "one-agent", "security-audit")
OUTCOMES = {"done": 70, "failed": 15, "stopped": 10, "cancelled": 5}
FIRST_DAY = datetime(2026, 1, 1, tzinfo=UTC)


def ledger(runs: int) -> dict[str, list[str]]:
    """A year of runs with two decisions each, as the lines of each member's file for each month."""
    chance = random.Random(1)
    files: dict[str, list[str]] = defaultdict(list)
    for number in range(runs):
        member, ended = chance.randrange(MEMBERS), FIRST_DAY + timedelta(seconds=number * 365 * 86_400 // runs)
        usd, millis = round(chance.expovariate(0.4), 4), chance.randrange(3_600_000)
        record = {
            "id": f"{chance.getrandbits(128):032x}",
            "by": f"Member {member}",
            "repository": f"service-{chance.randrange(40)}",
            "workflow": chance.choice(WORKFLOWS),
            "outcome": chance.choices(list(OUTCOMES), list(OUTCOMES.values()))[0],
            "startedAt": (ended - timedelta(milliseconds=millis)).isoformat(),
            "endedAt": ended.isoformat(),
            "spend": {"usd": usd, "knownUsd": usd, "turns": 5, "tokens": chance.randrange(10**6), "millis": millis},
            "decisions": [
                {"step": step, "choice": choice, "waitedSeconds": int(chance.expovariate(1 / 900))}
                for step, choice in (("lock", "lock"), ("decide", "open-pr"))
            ],
        }
        files[f"{member:032x}/{ended:%Y-%m}.jsonl"].append(json.dumps(record, separators=(",", ":")) + "\n")
    return files


def make_team(home: Path, runs: int) -> Path:
    """A team with this many runs in its remote. Returns a folder in the home of a member who has fetched them."""
    remote, work = home / "team.git", home / "work"
    work.mkdir(parents=True)
    Command(["git", "init", "-q", "--bare", str(remote)], work)()
    Command([LOOPGEN, "team", "init", str(remote), "--yes"], work)()
    script = "commit refs/heads/loopgen-runs\ncommitter Benchmark <benchmark@example.com> 0 +0000\ndata 0\n"
    for path, lines in ledger(runs).items():
        script += f"M 100644 inline {path}\ndata {sum(map(len, lines))}\n{''.join(lines)}\n"
    Command(["git", "fast-import", "--quiet"], remote, stdin=script.encode())()
    printed = subprocess.check_output([LOOPGEN, "team", "report", "--json"], cwd=work, env=environment(home))
    if json.loads(printed)["runs"] != runs:
        raise SystemExit("the report does not count every run")
    print(f"{MEMBERS} members, {runs:,} runs, {len(script) / 2**20:.1f} MiB")
    return work


def main() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        tenth, work = make_team(Path(folder, "tenth"), RUNS // 10), make_team(Path(folder, "whole"), RUNS)
        team_report = Command([LOOPGEN, "team", "report", "--html", "team.html"], work)
        # The least that any report must do: unpack every line and look at it.
        grep = Command(["git", "grep", "--threads=1", "-c", "outcome", "loopgen-runs"], work.parent / "team.git")
        seconds = medians({"report": team_report, "grep": grep}, rounds=7)
        return all(
            [
                report("team report, against git grep", seconds["report"] / seconds["grep"], 5),
                report("team report", seconds["report"], 1.2, " s"),
                # The peak is git's cache of delta bases, which stops at 96 MiB. A smaller one costs much time.
                report("team report, peak memory of it or its git", team_report.peak_mib(), 96, " MiB"),
                report_growth("team report", Command(team_report.argv, tenth), team_report),
            ]
        )


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
