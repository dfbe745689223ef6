// What to type when there is nothing to show yet.

export function JoinAnAgent() {
  return (
    <div class="step">
      <h3>Join an agent</h3>
      <p>
        Copy <code>agent.token</code> from the coordinator’s data directory to a build machine, and run this there:
      </p>
      <pre tabIndex={0}>grinder-agent --server {location.origin} --token-file agent.token --label linux</pre>
    </div>
  );
}

export function StartAGrind() {
  return (
    <div class="step">
      <h3>Start a grind</h3>
      <p>
        With <code>admin.token</code> from the same directory, send a test to the agents and run it 200 times:
      </p>
      <pre tabIndex={0}>
        grinder run --server {location.origin} --token-file admin.token -n 200 --ship build -- ./my-test
      </pre>
    </div>
  );
}
