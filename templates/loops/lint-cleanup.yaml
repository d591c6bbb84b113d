# yaml-language-server: $schema=../../schema/template.schema.json
title: Lint cleanup
category: quality
roles: [developer]
recommended: true
goal: Clear lint findings by fixing what each rule warns about, without changing behaviour by accident.
expectedOutcome: >-
  The linter passes under the same rules, with mechanical fixes easy to tell from those that needed thought.
trigger:
  type: lint_failure
  when: the linter fails or its warnings have piled up
  cadence: weekly
contextFiles: [lint-config, manifests, ci, contributing]
contextSources:
  - The linter's output, grouped by rule
  - The explanation of each rule that fires
actions:
  - >-
    Use the linter version and flags that CI uses; another version reports other findings. Count them by rule
    and take everything that fails the command. If many warnings remain beyond that, choose one rule or one
    folder.
  - >-
    Set aside findings in generated and vendored files, where an edit will be overwritten. Fix the generator's
    template if it lives here, and otherwise report them.
  - >-
    Apply the safe automatic fixes one rule at a time and read each diff. Watch for a removed import that was
    there for its side effect, a reordering where order matters, and a stricter equality that no longer
    matches null. Format only the files you touched.
  - >-
    Fix the correctness rules by hand, after reading why each rule exists. An unused result may be a forgotten
    error check, and an unused variable may mean the wrong one is used below, so do not just add an
    underscore. Keep a call's side effect when you drop its binding.
  - >-
    For complexity and length rules, extract a piece only where it has a name and a purpose of its own. Before
    renaming for a style rule, make sure the name is not serialised, looked up by string or passed by keyword
    from outside.
  - >-
    Suppress only a finding that you can show is wrong, on that line, by rule name, with the reason. Do not
    disable a rule, lower its level, raise a warning limit or extend an ignore list. Remove suppressions that
    no longer suppress anything.
  - >-
    Run the formatter and the linter again until neither changes anything. Report counts per rule before and
    after, and list apart from the mechanical edits each fix that changes behaviour and each new suppression.
needs: [lint]
verification:
  checks: [format, lint, typecheck, test]
  acceptanceCriteria: >-
    The same rules apply to the same files as before. Each new suppression covers one line and gives a true
    reason, and behaviour changes only where a finding was a real bug and the report says so.
  makerChecker: true
  onWeakening: fail
stopCriteria:
  requireHumanInputOn:
    - two rules, or a rule and the formatter, demand opposite things
    - a fix would rename something public or change a serialised name
    - the linter can pass only by changing its rules or editing vendored code
