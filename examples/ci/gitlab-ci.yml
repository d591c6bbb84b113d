# Contributors run the loop and commit the ledger. Add this job to .gitlab-ci.yml, replace OWNER with the account that
# hosts loopgen, and turn on "Pipelines must succeed".
loopgen:
  image: rust:1.95
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0" # the gate needs the merge base
  before_script:
    # Built outside the checkout, so that a merge request's toolchain file and Cargo settings have no say in it.
    - (cd /tmp && cargo install --locked --git https://github.com/OWNER/loopgen --tag v0.9.0 loopgen)
    - git fetch origin "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/loopgen/target"
  script:
    - case ",$CI_MERGE_REQUEST_LABELS," in *,rule-change,*) set -- --allow-rule-change ;; *) set -- ;; esac
    - >-
      loopgen audit check --require change --require-no-violations --base refs/loopgen/target
      --commit "$CI_COMMIT_SHA" "$@"
