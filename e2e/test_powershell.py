"""The hook lines that agents give to PowerShell on Windows, run in PowerShell as each agent wraps them."""

import json
import os
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

LOOP_FILE = """\
version: 1
commands: { test: sh check.sh }
adapters: [codex, copilot, cursor, gemini, windsurf]
"""
# The file, the event, the key of the line, and the exit code and text of a refusal.
AGENTS = {
    "codex": (".codex/hooks.json", "PreToolUse", "commandWindows", 0, '"permissionDecision":"deny"'),
    "copilot": (".github/hooks/loopgen.json", "preToolUse", "powershell", 0, '"permissionDecision":"deny"'),
    "cursor": (".cursor/hooks.json", "preToolUse", "command", 0, '"permission":"deny"'),
    "gemini": (".gemini/settings.json", "BeforeTool", "command", 0, '"decision":"deny"'),
    "windsurf": (".windsurf/hooks.json", "pre_write_code", "powershell", 2, "loopgen blocked this"),
}


def call_hook(world, agent, path):
    file, event, key, *_ = AGENTS[agent]
    entry = json.loads(world.read(file))["hooks"][event][0]
    line = entry.get("hooks", [entry])[0][key]
    call = json.dumps({"tool_name": "Write", "tool_input": {"file_path": path}})
    if agent == "cursor":
        line, call = f"'{call}' | & {{ $input | {line} }}", ""
    # Windows PowerShell has only this way to pass arguments, which loses the quotes inside one.
    line = f"$PSNativeCommandArgumentPassing = 'Legacy'; {line}"
    return world.run("pwsh", "-NoProfile", "-Command", line, stdin=call)


@pytest.mark.parametrize("agent", AGENTS)
def test_a_refusal_gets_through_and_a_missing_loopgen_blocks_nothing(world, agent):
    (world.bin / "pwsh").symlink_to(Path(os.environ["LOOPGEN_E2E_TOOLS"]).resolve() / "powershell/powershell/pwsh")
    world.write({".loopgen/loopgen.loop.yaml": LOOP_FILE, "check.sh": ""})
    world.loopgen("apply", "--yes").exits(0)
    *_, code, refusal = AGENTS[agent]
    assert refusal in str(call_hook(world, agent, ".env").exits(code))
    assert refusal not in str(call_hook(world, agent, "notes.txt").exits(0))
    world.uninstall("loopgen")
    # Codex shows the shell's own complaint, and takes only 2 for a refusal.
    assert refusal not in str(call_hook(world, agent, ".env").exits(1 if agent == "codex" else 0))
