# Lets a change pass if its failed cases are not its fault. A test runs the `grinder triage` line with the variables of GitHub Actions;
# this file has not been run on GitHub. The job needs `grinder` in its PATH, and an admin runs once:
#   grinder target put unit --git URL --ref main --triage-ref 'refs/pull/*/head' -- COMMAND
#   grinder token create changes --role trigger --project PROJECT
name: test
on: pull_request
jobs:
  test:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with:
          # The agents run the pull request's head, so the job tests that too, and not a trial merge.
          ref: ${{ github.event.pull_request.head.sha }}
      - name: Test, and triage what fails
        env:
          GRINDER_SERVER: https://grinder.example.org:7420
          GRINDER_TOKEN: ${{ secrets.GRINDER_TOKEN }}
        run: status=0; ./run-tests --junit-dir reports || status=$?; grinder triage reports --exit-code $status --target unit --markdown >"$GITHUB_STEP_SUMMARY"
