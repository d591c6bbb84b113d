# yaml-language-server: $schema=../../schema/template.schema.json
title: Rollback check
category: delivery
roles: [ops, developer]
goal: Establish whether a release can be undone after it has handled real data, and write down how.
expectedOutcome: >-
  A rollback plan gives a verdict, the ordered steps, the point of no return and what was rehearsed.
trigger:
  type: deploy_planned
  when: a deployment or migration needs a way back before it ships
contextFiles: [migrations, ci, docs, manifests]
contextSources:
  - The diff between the deployed version and the candidate
  - Deployment scripts, feature flag definitions and existing runbooks
actions:
  - >-
    Identify the version that is really deployed, which may not be the latest tag, and diff the candidate
    against it. List all that outlives a code rollback: schema, stored data, queued jobs, cache and session
    formats, configuration, and clients that have already updated.
  - >-
    For each item, ask whether the old code can work with what the new code wrote. Look for dropped or renamed
    columns, required columns without defaults, new enum values and changed encodings. In a rolling deploy
    both versions run at once, so ask it in both directions.
  - >-
    Read each down migration for what it loses: adding a dropped column back restores no data. Note long
    locks, steps outside a transaction, and whether the old version refuses to start on a newer schema.
    Leaving an additive migration in place is often the safer way back.
  - >-
    List effects that nothing reverses, such as messages sent, payments taken and keys rotated. Check that the
    old artifact is kept under a fixed identifier and that the settings it needs will still exist.
  - >-
    Rehearse on a disposable local store: seed it with the old version, upgrade, write through the new
    features, roll back, then read and write those same records with the old version. Upgrade again
    afterwards. An up and down on an empty database proves almost nothing.
  - >-
    Write the plan beside the repository's runbooks, else in `docs/runbooks/rollback.md`. Open with the
    verdict (safe, safe with conditions, or forward only), then give the signal to roll back, the commands in
    order, how to confirm recovery and what data is lost. Mark each step rehearsed or not.
  - >-
    Where there is no safe way back, propose a split: add the new form first, move readers and writers over,
    and remove the old form in a later release. Count a backup as a way back only with evidence of a restore,
    and state the writes it would lose.
verification:
  checks: [format, lint, build, test]
  acceptanceCriteria: >-
    Every lasting change in the diff appears in the plan, and the verdict accounts for data written by the new
    version. Steps that were only reasoned about are marked, and no shared environment was touched.
  makerChecker: true
  onWeakening: fail
stopCriteria:
  timeoutMinutes: 60
  requireHumanInputOn:
    - the deployed version cannot be determined
    - rolling back would destroy user data or needs a restore from backup
    - the only database or environment available for the rehearsal is shared
