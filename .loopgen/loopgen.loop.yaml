# yaml-language-server: $schema=loop.schema.json
# After an edit, run `cargo run -- apply`.
version: 1
project: loopgen

commands:
  install: cargo fetch --locked
  test: cargo test --workspace
  lint: cargo clippy --workspace --all-targets --locked -- -D warnings
  format: cargo fmt --all --check

adapters: [agents-md, claude, codex]
# The hooks would call an installed loopgen, which is not the one being worked on.
enforce: false

defaults:
  stopCriteria: { maxIterations: 3, timeoutMinutes: 45 }
  permissions:
    forbiddenPaths: [.env, .env.*, "*.pem", "*.key"]
    bannedCommands: [git push --force, git push -f, cargo publish, npm publish]

loops:
  - id: fix-a-bug
    title: Fix a bug
    goal: Fix the whole kind of a reported bug, and leave a test that fails without the fix.
    contextSources: [CONTRIBUTING.md, docs/architecture.md]
    actions:
      - Reproduce it with the real binary in a scratch repository, then as a test in the command's file in tests/cli/.
      - Fix it in the lowest module that is wrong, and look for the same mistake in that module's other callers.
      - Keep every command, flag, JSON key and stored format working. Add to them, and do not change them.
      - Regenerate the snapshots and references as CONTRIBUTING.md says, and read each changed line.
      - Rewrite the part of docs/ that the fix outdates.
    verification:
      checks: [format, lint, test]
      makerChecker: true

  - id: teach-the-scanner
    title: Teach the scanner
    goal: Make the scan find a command that it misses or gets wrong, by a rule that is general.
    contextSources: [docs/reference/scanning.md, src/scan/tools.yaml]
    actions:
      - Run `cargo run -- scan --explain DIR` to see whether the right command was never gathered, ruled out or outscored.
      - Write a fixture of a few lines in src/scan/tests/. Copy nothing from the repository, and do not name it.
      - Prefer a row in src/scan/tools.yaml to code, and a rule about what a command runs to one about its name.
      - Add a case that the rule must leave alone, since a wrong command is worse than none.
      - Keep the tables in docs/reference/scanning.md true.
    verification:
      checks: [format, lint, test]
      onWeakening: fail
