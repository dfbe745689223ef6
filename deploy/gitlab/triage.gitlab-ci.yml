# Lets a change pass if its failed cases are not its fault. A test runs the `grinder triage` line with GitLab's variables;
# this file has not been run on a GitLab server. The job needs `grinder` in its PATH, and an admin runs once:
#   grinder target put unit --git URL --ref main --triage-ref 'refs/merge-requests/*/head' -- COMMAND
#   grinder token create changes --role trigger --project PROJECT
# Put that token in the masked variable GRINDER_TOKEN.
test:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GRINDER_SERVER: https://grinder.example.org:7420
  script:
    - status=0; ./run-tests --junit-dir reports || status=$?; grinder triage reports --exit-code $status --target unit --markdown >triage.md
  artifacts:
    when: always
    expose_as: Triage
    paths: [triage.md]
