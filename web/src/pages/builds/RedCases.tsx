import { listRedCases } from "../../api/builds";
import { Link } from "../../components/Link";
import { Loaded } from "../../components/Loaded";
import { ListTable } from "../../components/Tables";
import { formatCount, plural } from "../../logic/format";
import { caseHistoryPath, ciBuildPath } from "../../logic/routes";
import { POLL_RARE_MS, useResource } from "../../state/use-resource";

interface Props {
  days: number;
  limit: number;
  project?: string;
}

export function RedCases({ days, limit, project }: Props) {
  const version = `${days} ${limit} ${project ?? ""}`;
  const cases = useResource(() => listRedCases(days, limit, project), {
    version,
    pollMs: () => POLL_RARE_MS,
    rememberAs: `red cases ${version}`,
  });
  return (
    <Loaded resource={cases}>
      {({ items, count }) =>
        items.length === 0 ? (
          <p class="placeholder">No case has turned a recorded CI build red in this time.</p>
        ) : (
          <>
            <ListTable label="Red cases" columns={["Case", "Turned red", "Last"]}>
              {items.map((item) => (
                <tr key={caseHistoryPath(item.project, item.name)}>
                  <th scope="row">
                    <Link href={caseHistoryPath(item.project, item.name)}>{item.name}</Link>{" "}
                    {item.flake && <span class="chip">flaky</span>}
                    {!project && <small class="muted">{item.project}</small>}
                  </th>
                  <td>
                    {plural(item.builds, "build")}
                    <small class="muted">{formatCount(item.on_main)} of the main branch</small>
                  </td>
                  <td class="unbroken">
                    <Link href={ciBuildPath(item.last_build)}>Build {item.last_build}</Link>
                  </td>
                </tr>
              ))}
            </ListTable>
            {count > items.length && (
              <p class="padded muted">
                These are the worst {items.length} of {plural(count, "case")}.
              </p>
            )}
          </>
        )
      }
    </Loaded>
  );
}
