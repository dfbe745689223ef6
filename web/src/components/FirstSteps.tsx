// What to type when there is nothing to show yet.
import { accessOptions, isLoopback } from "../logic/access";
import { newGrindPath } from "../logic/routes";
import { CertificateHint } from "./CertificateHint";
import { Command } from "./Copy";
import { Link } from "./Link";

export function JoinAnAgent() {
  return (
    <div class="step">
      <p>
        <b>Join an agent.</b> Copy <code>agent.token</code> from the coordinator’s data directory to a build machine,
        and run this there:
      </p>
      <Command text={`grinder-agent ${accessOptions(location, "agent.token")} --label my-label`} />
      <p class="muted">
        Replace <code>my-label</code> with a word that sets the machine apart, such as its processor.
        {isLoopback(location) && (
          <>
            {" "}
            On another machine, replace <code>{location.hostname}</code> with the coordinator’s name.
          </>
        )}
        <CertificateHint />
      </p>
    </div>
  );
}

export function StartAGrind() {
  return (
    <div class="step">
      <p>
        <b>Start a grind.</b> Fill in <Link href={newGrindPath()}>the form</Link>, or use <code>admin.token</code> from
        the same directory to send a test to the agents and run it 200 times:
      </p>
      <Command text={`grinder run ${accessOptions(location, "admin.token")} -n 200 --ship my-build -- ./my-test`} />
      <p class="muted">
        Replace <code>my-build</code> with the directory that holds your test, and <code>./my-test</code> with the
        command that runs it from there.
      </p>
    </div>
  );
}
