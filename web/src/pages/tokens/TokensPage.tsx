import { listTokens, revokeToken } from "../../api/client";
import type { Token } from "../../api/types";
import { Age } from "../../components/Age";
import { Badge } from "../../components/Badge";
import { ConfirmButton } from "../../components/ConfirmButton";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { PageHeading } from "../../components/PageHeading";
import { Panel } from "../../components/Panel";
import { ListTable } from "../../components/Tables";
import { formatMoment, plural } from "../../logic/format";
import { whyNot } from "../../logic/permissions";
import { questionBeforeRevoking, statusOfToken } from "../../logic/tokens";
import { useCaller } from "../../state/session";
import { useAction } from "../../state/use-action";
import { POLL_RARE_MS, useResource } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";
import { NewToken } from "./NewToken";

const COLUMNS = ["Status", "Token", "Role", "Lifetime", "Action"];

export function TokensPage() {
  useTitle("Tokens");
  const refusal = whyNot(useCaller(), "manage tokens");
  return (
    <>
      <PageHeading title="Tokens" />
      {refusal ? <p class="panel placeholder">{refusal}</p> : <Tokens />}
    </>
  );
}

function Tokens() {
  const tokens = useResource(listTokens, { pollMs: () => POLL_RARE_MS });
  return (
    <>
      <NewToken onCreated={tokens.reload} />
      <Loaded resource={tokens}>
        {(items) => (
          <Panel title={plural(items.length, "token")}>
            <ListTable class="tokens" label="Tokens" columns={COLUMNS}>
              {items.map((token) => (
                <TokenRow key={`${token.name} ${token.created_at}`} token={token} onRevoked={tokens.reload} />
              ))}
            </ListTable>
          </Panel>
        )}
      </Loaded>
    </>
  );
}

function TokenRow({ token, onRevoked }: { token: Token; onRevoked: () => void }) {
  const caller = useCaller();
  const action = useAction("The token was not revoked.");
  const { name, role, agent, project, main_branch, created_at, expires_at, revoked } = token;
  return (
    <tr>
      <td>
        <Badge status={statusOfToken(token, Date.now())} />
      </td>
      <th scope="row">
        {name} {name === caller.name && <span class="chip">yours</span>}
      </th>
      <td>
        {role}
        {agent && <small class="muted">only as {agent}</small>}
        {project && (
          <small class="muted">
            records {project}, {main_branch ? "with" : "without"} its main branch
          </small>
        )}
      </td>
      <td class="muted">
        Created <Age time={created_at} />
        {!revoked && <small>{expires_at ? `Until ${formatMoment(expires_at)}` : "Never expires"}</small>}
      </td>
      <td>
        {/* An expired token keeps its name until it is revoked. */}
        {!revoked && (
          <div class="actions" aria-busy={action.busy}>
            <ConfirmButton
              class="small"
              label="Revoke…"
              question={questionBeforeRevoking(token, caller)}
              confirm="Revoke it"
              onConfirm={() => action.start(() => revokeToken(name).then(onRevoked))}
            />
            {action.problem && <Notice kind="error">{action.problem}</Notice>}
          </div>
        )}
      </td>
    </tr>
  );
}
