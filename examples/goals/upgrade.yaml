# yaml-language-server: $schema=../../schema/goal.schema.json
# Start it with `loopgen goal start --from upgrade.yaml`; the timer beside this file then works through it.
version: 1
id: upgrade
objective: Move the shop to the next major version of its web framework.
scope:
  - Application code, tests and the lock file
  - Not the database schema
acceptance:
  - The tests pass with no deprecation warnings
  - No test is removed or skipped
quota: { turns: 4, usd: 10, per: 24h }
todos:
  - id: survey
    text: List each breaking change that touches this project, with the files that it affects. Change nothing.
    workflow: one-agent
  - id: go-ahead
    text: Upgrade now, given the survey?
    gate: true
    after: [survey]
  - id: upgrade
    text: Upgrade the framework and adapt the code.
    after: [go-ahead]
    workflow: build-fix
    checks: [test]
  - id: warnings
    text: Remove the deprecation warnings that are left.
    after: [upgrade]
    workflow: build-fix
    checks: [test]
