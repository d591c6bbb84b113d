- id: loopgen-check
  name: loopgen check
  description: The loop file is valid, and the generated files match it.
  entry: loopgen check
  language: system
  pass_filenames: false
  always_run: true

- id: loopgen-run
  name: loopgen run
  description: A loop's checks pass and no forbidden path has changed. Name the loop in `args`. Nothing is recorded.
  entry: loopgen run --dry-run
  language: system
  pass_filenames: false
  always_run: true
