"""Scanning a tree of 100,000 files: time against `find -type f`, and peak memory."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import LOOPGEN, Command, medians, report, report_growth

PACKAGES = 200
FOLDERS = 50
NAMES = [f"part{n}.ts" for n in range(6)] + ["index.ts", "index.test.ts", "style.css", "notes.md"]

SCRIPTS = {"test": "vitest run", "lint": "eslint .", "build": "tsc", "typecheck": "tsc --noEmit"}
WORKFLOW = "on: push\njobs:\n  check:\n    steps:\n" + "".join(f"      - run: pnpm run {name}\n" for name in SCRIPTS)
IGNORED = "node_modules/\ndist/\ncoverage/\n*.log\n*.tsbuildinfo\n.env*\n!.env.example\n**/.cache/\n"


def make_monorepo(root: Path, packages: int) -> None:
    """A pnpm workspace in which no file is ignored, so that the scan can skip nothing that find must list."""
    for package in range(packages):
        home = root / "packages" / f"package{package}"
        for folder in range(FOLDERS):
            source = home / "src" / f"area{folder // 10}" / f"feature{folder}"
            source.mkdir(parents=True)
            for name in NAMES:
                (source / name).touch()
        (home / "package.json").write_text(json.dumps({"name": home.name, "scripts": SCRIPTS}))
    (root / "package.json").write_text(json.dumps({"scripts": {name: f"pnpm -r run {name}" for name in SCRIPTS}}))
    (root / "pnpm-workspace.yaml").write_text("packages: [packages/*]\n")
    (root / ".gitignore").write_text(IGNORED)
    (root / ".github" / "workflows").mkdir(parents=True)
    (root / ".github" / "workflows" / "ci.yml").write_text(WORKFLOW)


def main() -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        root, tenth = Path(scratch) / "monorepo", Path(scratch) / "tenth"
        make_monorepo(root, PACKAGES)
        make_monorepo(tenth, PACKAGES // 10)
        scan = Command([LOOPGEN, "scan", "--json"], root)
        found = json.loads(subprocess.run(scan.argv, cwd=root, capture_output=True, check=True).stdout)["commands"]
        if found.get("test") != "pnpm run test":
            raise SystemExit(f"the scan is wrong, so its speed means nothing: {found}")
        seconds = medians({"scan": scan, "find": Command(["find", ".", "-type", "f"], root)})
        print(", ".join(f"{name} {taken * 1000:.0f} ms" for name, taken in seconds.items()))
        is_fast = report("scan against find", seconds["scan"] / seconds["find"], 1.5)
        is_small = report("peak memory", scan.peak_mib(), 40, " MiB")
        return report_growth("scan", Command(scan.argv, tenth), scan) and is_fast and is_small


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
