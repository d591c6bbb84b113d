"""Stand-ins for an agent and for `gh`, so that a run reaches a page's state in moments."""

from typing import Any

from harness import World

# Speaks Claude Code's protocol. A step whose prompt is `@name` runs ~/steps/name, which may set $say.
AGENT = r"""
answer() {
  printf '%s\n' "$line" >> "$HOME/heard"
  printf '{"type":"user","uuid":"%s","isReplay":true}\n' "$(echo "$line" | sed -n 's/.*"uuid":"\([^"]*\)".*/\1/p')"
  if [ -f "$HOME/steps/$step" ]; then . "$HOME/steps/$step"; fi
  printf '{"type":"result","subtype":"success","is_error":false,"result":"%s","total_cost_usd":0.5}\n' "$say"
}
IFS= read -r line
case $line in '{"type":"user"'*) ;; *) exit;; esac
say=Done. step=$(printf '%s\n' "$line" | sed -n 's/.*\\n@\([a-z]*\).*/\1/p')
printf '{"type":"system","subtype":"init","session_id":"session"}\n'
answer
while IFS= read -r line; do case $line in '{"type":"user"'*) answer;; esac; done
"""

GH = """
case $2 in
  list) echo '[]';;
  create) if [ -f "$HOME/steps/gh" ]; then . "$HOME/steps/gh"; fi; echo https://example.com/shop/pull/7;;
esac
"""


class Crew:
    def __init__(self, world: World) -> None:
        self.world = world
        world.uninstall("codex", "pi")
        world.install("claude", AGENT)
        world.install("gh", GH)
        world.git("init", "-q", "--bare", world.folder / "origin.git")
        world.git("remote", "add", "origin", world.folder / "origin.git")

    def workflow(self, name: str, steps: str) -> None:
        self.world.write({f".loopgen/workflows/{name}.yaml": f"version: 1\nsteps:{steps}"})
        self.world.commit(f"Add {name}")
        self.world.git("push", "-q", "origin", "main")

    def step(self, name: str, script: str) -> None:
        """Sets what the agent of a step, or `gh pr create`, does."""
        self.world.write({self.world.home / "steps" / name: script})

    def run(self, workflow: str, task: str, exits: int = 3) -> str:
        """Takes a new run as far as it goes, and returns its id."""
        return str(self.world.loopgen("workflow", "run", workflow, task, "--json").exits(exits).json()["id"])

    def status(self, run: str) -> Any:
        return self.world.loopgen("workflow", "status", run, "--json").exits(0).json()

    def heard(self) -> str:
        """All that agents were sent, as lines of JSON."""
        return self.world.read(self.world.home / "heard")
