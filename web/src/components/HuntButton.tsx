import type { ComponentChildren } from "preact";
import type { HuntInput } from "../api/inquiries";
import { WHAT_A_HUNT_DOES } from "../logic/hunt";
import { useAction } from "../state/use-action";
import { NOT_STARTED, useStart } from "../state/use-start";
import { Button } from "./Button";
import { Icon } from "./Icon";
import { Notice } from "./Notice";

interface Props {
  class?: string;
  request: HuntInput;
  whyNot?: string;
  children: ComponentChildren;
}

/** Starts a hunt with one press. It belongs in an `actions` box, where a refusal gets a line of its own. */
export function HuntButton({ request, children, ...button }: Props) {
  const action = useAction(NOT_STARTED);
  const start = useStart();
  return (
    <>
      <Button
        {...button}
        title={WHAT_A_HUNT_DOES}
        onClick={() => action.start(() => start({ kind: "hunt", body: request }))}
      >
        <Icon name="sights" />
        {children}
      </Button>
      {action.problem && <Notice kind="error">{action.problem}</Notice>}
    </>
  );
}
