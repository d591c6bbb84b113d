# yaml-language-server: $schema=../../schema/workflow.schema.json
version: 1
description: Propose files that make the repository easy for agents; write them once approved.
keywords: [readiness, agent ready, ready for agents, for agents, agent friendly, agents.md, claude.md, onboard]
steps:
  propose:
    agent: auto
    access: read
    reads: [propose]
    rounds: 5
    prompt: |
      Find what would slow down or mislead a coding agent that is new to this repository, and propose the few files
      that would help most.

      Try to answer from the repository alone: How do I set it up from a fresh clone? How do I run all the checks, and
      a single test? Where does a new feature go? Which files are generated, and from what? Which settings and services
      does it need? Which rules would I learn only by breaking them? Trust CI and the manifests over prose, and note
      where the docs disagree with them.

      Propose a file only for a real gap, five at most: a short AGENTS.md, say, a map of the code, a set-up script, or
      an example environment file with placeholders. Improve an existing file rather than adding a rival to it. Leave
      out whatever is plain from the code or true of every project, and take every command and path from a file that
      you have read. Leave alone what loopgen generates and the agents' own folders, such as `.claude/` and `.codex/`.

      For each file give its path, whether it is new or replaces one, the gap that it closes with your evidence, and
      then its whole content in one fenced block, with nothing abridged. A person approves exactly that text, and
      nothing else will be written. If you are given an earlier proposal and their remarks, give all the files again.
    next: { proposed: approve, nothing-to-add: done }
  approve:
    gate: Write these files, exactly as shown?
    reads: [propose]
    next: { write: write, revise: propose, discard: stop }
  write:
    agent: auto
    reads: [propose]
    verbatim: true
    prompt: |
      Write each file of the approved proposal to its path, character for character as it stands in its fenced block,
      leaving out any that the person turned down. They approved that text and no other: do not improve or reformat it,
      and touch no other file. If you see a mistake in it, write it as approved and point the mistake out.

      Read each file back and compare it with the proposal. Then list what you wrote, and anything you could not.
