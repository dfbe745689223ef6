import type { ComponentProps } from "preact";
import { getLog } from "../../api/client";
import { useResource } from "../../state/use-resource";
import { Loaded } from "../Loaded";
import { Notice } from "../Notice";
import { LogViewer } from "./LogViewer";

type Props = Pick<ComponentProps<typeof LogViewer>, "label" | "link"> & {
  url: string;
  loadMarks?: () => Promise<number[]>;
};

export function StoredLog({ loadMarks, ...viewer }: Props) {
  const log = useResource(() => getLog(viewer.url));
  // Marking a long log takes the coordinator seconds, and the log is worth reading meanwhile.
  const marks = useResource(async () => loadMarks?.());
  return (
    <Loaded resource={log}>
      {(bytes) =>
        bytes.length === 0 ? (
          <p class="placeholder">It printed nothing.</p>
        ) : (
          <>
            <LogViewer bytes={bytes} marks={marks.data} {...viewer} />
            {marks.error && (
              <Notice kind="warning">The lines that only failures print are not marked. {marks.error.message}</Notice>
            )}
          </>
        )
      }
    </Loaded>
  );
}
