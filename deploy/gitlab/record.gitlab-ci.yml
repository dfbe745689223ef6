# Records each job's results. A test runs the `grinder record` line with GitLab's variables; this file has not been run
# on a GitLab server. The job's image needs `grinder` in its PATH.
#
# Give the project two masked variables, from: grinder token create NAME --role recorder --project PROJECT
# GRINDER_MAIN_TOKEN is made with --main-branch, and is protected, so that no merge request sees it. GRINDER_TOKEN is not.
test:
  parallel: 2
  variables:
    GRINDER_SERVER: https://grinder.example.org:7420
  script:
    - ./run-tests --junit-dir reports
  # This runs whatever the tests did, and its failure does not turn the job red.
  after_script:
    - GRINDER_TOKEN="${GRINDER_MAIN_TOKEN:-$GRINDER_TOKEN}" grinder record --partial reports
