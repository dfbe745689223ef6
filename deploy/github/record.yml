# Records each job's results. A test runs the `grinder record` line with the variables of GitHub Actions; this file has
# not been run on GitHub. The runner needs `grinder` in its PATH.
name: test
on:
  push:
    branches: [main]
  pull_request:
jobs:
  test:
    runs-on: self-hosted
    # Each environment has a secret GRINDER_TOKEN, from: grinder token create NAME --role recorder --project PROJECT
    # Only that of "main" is made with --main-branch. Limit that environment to the main branch.
    environment: ${{ github.ref == 'refs/heads/main' && 'main' || 'changes' }}
    steps:
      # By default a pull request is tested as a trial merge, but it is recorded under its head.
      - uses: actions/checkout@v4
      - run: ./run-tests --junit-dir reports
      - name: Record the results
        if: ${{ !cancelled() }}
        # Neither an absent coordinator nor a fork, which gets no secret, must turn the build red.
        continue-on-error: true
        env:
          GRINDER_SERVER: https://grinder.example.org:7420
          GRINDER_TOKEN: ${{ secrets.GRINDER_TOKEN }}
          # No variable tells the legs of a matrix apart.
          LEG: ${{ strategy.job-index }}
        run: grinder record --partial --shard "$GITHUB_JOB $LEG" reports
