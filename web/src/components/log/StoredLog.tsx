import type { ComponentProps } from "preact";
import { getLog } from "../../api/client";
import { useResource } from "../../state/use-resource";
import { Loaded } from "../Loaded";
import { LogViewer } from "./LogViewer";

type Props = Pick<ComponentProps<typeof LogViewer>, "label" | "link"> & {
  url: string;
  loadMarks?: () => Promise<number[]>;
};

export function StoredLog({ loadMarks, ...viewer }: Props) {
  // The marks decide where the log opens, so they come with it. It is worth reading without them.
  const log = useResource(() => Promise.all([getLog(viewer.url), loadMarks?.().catch(() => undefined)]));
  return (
    <Loaded resource={log}>
      {([bytes, marks]) =>
        bytes.length === 0 ? (
          <p class="placeholder">It printed nothing.</p>
        ) : (
          <LogViewer bytes={bytes} marks={marks} {...viewer} />
        )
      }
    </Loaded>
  );
}
