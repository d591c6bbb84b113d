# The limits on every member's runs. A project can tighten them and cannot loosen them.
# A key that is left out sets no limit. While this file does not load, no member can start a run:
# `loopgen team publish --policy FILE` checks a new version before it pushes it.

# allowedEngines: [claude, codex]
# allowFullAccess: false
# bannedCommands: [terraform apply]
# budgetCeiling: { usd: 20, minutes: 60 }

# Whether a run's report also lists each step's name, engine, result, cost and time.
reportStepSummaries: false
