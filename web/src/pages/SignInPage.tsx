import { useLayoutEffect, useState } from "preact/hooks";
import { Notice } from "../components/Notice";
import { showPages, signIn, type SigningIn, useLastOutcome } from "../state/session";
import { useAction } from "../state/use-action";
import { useTitle } from "../state/use-title";

const focus = (input: HTMLInputElement | null) => input?.focus();

interface Props extends SigningIn {
  /** Anyone may read. */
  isOptional: boolean;
  /** A page waits behind this one. */
  hidesPage: boolean;
}

export function SignInPage({ ending, problem, isOptional, hidesPage }: Props) {
  useLayoutEffect(() => {
    const { title } = document;
    return () => void (document.title = title);
  }, []);
  useTitle("Sign in");
  const outcome = useLastOutcome();
  const [token, setToken] = useState("");
  const [tried, setTried] = useState("");
  const action = useAction();

  function submit(event: Event) {
    event.preventDefault();
    setTried(token);
    action.start(() => signIn(token));
  }

  return (
    <main class="sign-in">
      <form class="panel" method="post" onSubmit={submit}>
        <img src="/assets/icon.svg" alt="" width="40" height="40" />
        <h1>Sign in to grinder</h1>
        {ending && (
          <Notice kind="warning">
            {ending} {outcome} {hidesPage && "Sign in again to go on where you were, with all that you typed."}
          </Notice>
        )}
        <div class="field">
          <label for="token">Token</label>
          <input
            id="token"
            type="password"
            required
            autocomplete="current-password"
            aria-describedby="token-hint"
            ref={focus}
            value={token}
            onInput={(event) => setToken(event.currentTarget.value)}
          />
          <p id="token-hint" class="muted">
            An admin can make you one on the Tokens page. The first is <code>admin.token</code>, in the coordinator’s
            data directory.
          </p>
        </div>
        {problem && token === tried && !action.busy && <Notice kind="error">{problem}</Notice>}
        <button class="primary" aria-disabled={action.busy}>
          Sign in
        </button>
        {isOptional && (
          <button type="button" class="quiet" onClick={showPages}>
            Go on without signing in
          </button>
        )}
      </form>
    </main>
  );
}
