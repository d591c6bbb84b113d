# yaml-language-server: $schema=../../schema/template.schema.json
title: Data processing check
category: cross-functional
roles: [data, developer, qa]
goal: Check that a data job neither loses, duplicates nor distorts records, and that it is safe to run again.
expectedOutcome: >-
  A report reconciles input with output on a known sample, and tests guard the properties that were shown to
  hold.
trigger:
  type: pipeline_change
  when: an import, export, transformation or backfill has changed, or its numbers look wrong
contextFiles: [tests, migrations, docs, manifests]
contextSources:
  - The job's code and the schemas of its inputs and outputs
  - Synthetic or anonymised sample data
actions:
  - >-
    Write down what one row means in each input and output, its key, its units and time zone, and which
    records are meant to be dropped. Find where the job writes, and point it at a scratch destination before
    running anything.
  - >-
    Profile the input for row count, distinct keys, nulls and ranges. Sample by key across tables, since the
    first rows of each will neither join nor show the odd cases. Keep personal data out of fixtures and the
    report.
  - >-
    Build a small fixture and work out its output independently of the job. Include duplicate and null keys,
    an unmatched row, leading zeros, a quoted delimiter, a negative amount, and times at midnight and at a
    daylight saving change. Try an empty input as well.
  - >-
    Account for the rows at every stage as kept, merged, filtered or rejected. Check each join for multiplied
    rows, and for an outer join undone by a later filter. Look for casts and error handlers that turn bad
    values into nulls or drop them uncounted.
  - >-
    Compare keys in both directions and totals per group, since a matching grand total can hide errors that
    cancel. Compare money exactly, and state the tolerance for floating point. If the job changed, run the old
    and new versions on the same input and explain every difference.
  - >-
    Run it twice on the same input, then interrupt it and resume; the output should equal one clean run. For
    an incremental job, send a late record, an update, a deletion and a record exactly on the watermark, and
    compare with a full rebuild.
  - >-
    Add the properties that hold as tests in the project's framework. Write the report beside the job's
    documentation, else in `docs/data-checks/`, with the queries, the counts and what the sample cannot show.
    For each defect give the smallest input that shows it and which past output may be wrong.
verification:
  checks: [lint, typecheck, test]
  acceptanceCriteria: >-
    Row counts and totals reconcile with no unexplained remainder, and expected values were not copied from
    the job's output. No real personal data was added to the repository and no shared store was written to.
  makerChecker: true
  onWeakening: fail
stopCriteria:
  timeoutMinutes: 60
  requireHumanInputOn:
    - the job cannot run without production data or a shared destination
    - output that was already delivered appears wrong and may need a backfill
    - a business rule, such as which duplicate wins or how to round, is not defined
