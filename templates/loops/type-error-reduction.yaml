# yaml-language-server: $schema=../../schema/template.schema.json
title: Type error reduction
category: quality
roles: [developer]
goal: Remove type errors by making the types describe what the code really does.
expectedOutcome: The errors are gone without new escape hatches, and any real bugs they exposed are named.
trigger:
  type: typecheck_failure
  when: the type checker or compiler reports type errors, or a module is moving to stricter typing
contextFiles: [type-config, manifests, tests]
contextSources:
  - The type checker's full output
  - The schemas or definitions that generated types come from
actions:
  - >-
    Run the project's own checker version through its configuration, since naming a single file can bypass
    that. Rule out missing type packages and stale generated code, then count the errors by code and by file.
    If there is a baseline of tolerated errors, choose one module to clear.
  - >-
    Trace errors back to the declaration they share and begin with the modules that others import. One wrong
    return type can cause dozens downstream. The count may rise when a real type replaces a dynamic one; that
    is no reason to undo it.
  - >-
    Read the callers to learn which values really arrive, then decide whether the annotation or the code is
    wrong. Correct a generated type in its schema or generator, and do not widen a shared type to please one
    caller.
  - >-
    Narrow with checks that the compiler understands, model alternatives as tagged unions, and validate
    outside data once where it enters. Casts, `any`, non-null assertions and ignore comments keep the bug and
    remove the warning. Where a library's types are wrong, confine the workaround to one commented wrapper.
  - >-
    For a value that may be absent, decide what absence means before handling it. An empty default or an
    optional call turns a crash into a silent wrong answer, and a truthiness test also rejects zero and the
    empty string. Add a test wherever the fix changes what happens at run time.
  - >-
    Check that new imports made for annotations create no cycle, and that the syntax works on the oldest
    supported runtime. Remove ignore comments and baseline entries that are no longer needed.
  - >-
    Report the counts before and after under the same configuration, the real bugs found, and every cast or
    suppression in the diff with its reason.
needs: [typecheck, build]
verification:
  checks: [lint, typecheck, build, test]
  acceptanceCriteria: >-
    Strictness and the set of checked files are no smaller than before. No error was traded for an unexplained
    cast, a dynamic type or a silent default, and each run-time change has a test.
  makerChecker: true
  onWeakening: fail
stopCriteria:
  maxIterations: 5
  requireHumanInputOn:
    - the correct type would break callers of a published interface
    - the code does not show what should happen when a value is missing
    - the type check cannot pass without relaxing a compiler option
