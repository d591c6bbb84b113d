"""The real agents share a goal: through their own shells, and for Codex from inside its sandbox."""

from typing import Any

from harness import Model, World, say, shell
from harness.agents import HEADLESS
from harness.replies import call

LOOP_FILE = """\
version: 1
commands: { test: grep -q 42 answer }
adapters: [agents-md, claude, codex]
loops:
  - { id: goal, goal: Make the test pass., verification: { checks: [test] } }
"""
FINISH = "echo 42 > answer && loopgen todo done fix --agent codex --evidence 'It says 42'"


def set_up(world: World, *flags: str) -> None:
    world.write({".loopgen/loopgen.loop.yaml": LOOP_FILE, "answer": "41\n"})
    world.loopgen("apply", "--yes").exits(0)
    world.commit("Add a loop")
    world.trust_codex_project()
    world.trust_codex_hooks()
    world.loopgen("goal", "start", "Find the answer", "--turns", "3").exits(0)
    world.loopgen("todo", "add", "Correct the answer", "--id", "fix", "--check", "test", *flags).exits(0)


def status(world: World) -> Any:
    return world.loopgen("goal", "status", "--json").exits(0).json()


def test_claude_code_hands_a_todo_on_and_codex_finishes_it_in_its_sandbox(world: World, model: Model) -> None:
    set_up(world)
    model.script(
        call("Skill", {"skill": "goal-loopgen"}),
        shell("loopgen todo claim --agent claude"),
        shell("loopgen todo note fix 'Keep it a whole number' --decision --agent claude"),
        shell("loopgen todo release fix 'It is one too low' --agent claude"),
        say("Handed on."),
    )
    world.agent("claude", "Continue the goal.").exits(0)
    assert "What you do not record is lost." in model.requests[1].text
    assert "Objective: Find the answer" in model.requests[2].text

    model.script(
        shell("touch .git/probe"),
        shell("loopgen todo claim --agent codex"),
        shell("loopgen todo done fix --agent codex"),
        shell(FINISH),
        say("Done."),
    )
    world.agent("codex", "$goal-loopgen").exits(0)
    skill, probed, claimed, refused, finished = (request.text for request in model.requests[-5:])
    assert "What you do not record is lost." in skill
    assert "Read-only file system" in probed
    assert "Keep it a whole number" in claimed and "It is one too low" in claimed
    assert "`fix` is not done" in refused
    assert "`fix` is done and verified" in finished

    goal = status(world)
    assert (goal["todos"][0]["evidence"]["agent"], goal["spend"]["turns"]) == ("codex", 2)
    world.loopgen("audit", "verify").exits(0)


def test_in_a_linked_worktree_the_sandbox_is_told_what_to_allow(world: World, model: Model) -> None:
    set_up(world)
    linked, goals = world.folder / "linked", world.project / ".loopgen/local/goals"
    world.git("worktree", "add", "-q", linked)
    codex = ["codex", *HEADLESS["codex"].split(), "--sandbox", "workspace-write"]

    model.script(shell("loopgen goal should-run"), shell("loopgen todo claim --agent codex"), say("I cannot."))
    world.run(*codex, stdin="Go.", cwd=linked).exits(0)
    assert "go: `fix` is ready" in model.requests[1].text
    assert f"`--add-dir {goals}`" in model.requests[2].text
    assert status(world)["spend"]["turns"] == 0

    model.script(shell("loopgen todo claim --agent codex"), shell(FINISH), say("Done."))
    world.run(*codex, "--add-dir", goals, stdin="Go.", cwd=linked).exits(0)
    assert status(world)["todos"][0]["evidence"]["verified"]
    assert world.read("answer") == "41\n"


def test_goal_run_takes_a_todo_through_a_real_agent(world: World, model: Model) -> None:
    set_up(world, "--workflow", "one-agent")
    model.script(shell("echo 42 > answer"), say("It says 42."))
    world.loopgen("goal", "run").exits(0)
    assert "Objective: Find the answer" in model.requests[0].text
    goal = status(world)
    assert goal["todos"][0]["evidence"]["verified"]
    assert goal["spend"]["tokens"] > 0
