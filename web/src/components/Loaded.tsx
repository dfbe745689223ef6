import type { ComponentChildren } from "preact";
import type { Resource } from "../state/use-resource";
import { Notice } from "./Notice";

export function Loading() {
  return (
    <p class="placeholder loading" role="status">
      Loading…
    </p>
  );
}

interface Props<Data> {
  resource: Resource<Data>;
  children: (data: Data) => ComponentChildren;
}

/** Shows a resource, or why it is not there yet. Once there it stays, with any later error floating above the page. */
export function Loaded<Data>({ resource: { data, error }, children }: Props<Data>) {
  const problem = error && (
    <Notice kind="error">
      {error.message} {error.isTemporary && "Trying again…"}
    </Notice>
  );
  if (data === undefined) return problem ?? <Loading />;
  return (
    <>
      {children(data)}
      {problem && <div class="floating">{problem}</div>}
    </>
  );
}
