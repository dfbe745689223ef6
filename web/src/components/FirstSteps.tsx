// What to type when there is nothing to show yet.
import { Command } from "./Copy";

export function JoinAnAgent() {
  return (
    <div class="step">
      <p>
        <b>Join an agent.</b> Copy <code>agent.token</code> from the coordinator’s data directory to a build machine,
        and run this there:
      </p>
      <Command text={`grinder-agent --server ${location.origin} --token-file agent.token`} />
    </div>
  );
}

export function StartAGrind() {
  return (
    <div class="step">
      <p>
        <b>Start a grind.</b> With <code>admin.token</code> from the same directory, send a test to the agents and run
        it 200 times:
      </p>
      <Command
        text={`grinder run --server ${location.origin} --token-file admin.token -n 200 --ship build -- ./my-test`}
      />
    </div>
  );
}
