import { useState } from "preact/hooks";
import { Notice } from "../components/Notice";
import { showPages, signIn } from "../state/session";
import { useAction } from "../state/use-action";
import { useTitle } from "../state/use-title";

const focus = (input: HTMLInputElement | null) => input?.focus();

export function SignInPage({ problem, isOptional }: { problem?: string; isOptional?: boolean }) {
  useTitle("Sign in");
  const [token, setToken] = useState("");
  const action = useAction();

  function submit(event: Event) {
    event.preventDefault();
    action.start(() => signIn(token));
  }

  return (
    <main class="sign-in">
      <form class="panel" method="post" onSubmit={submit}>
        <img src="/assets/icon.svg" alt="" width="40" height="40" />
        <h1>Sign in to grinder</h1>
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
            An admin can make you one with <code>grinder token</code>. The first is <code>admin.token</code>, in the
            coordinator’s data directory.
          </p>
        </div>
        {problem && !action.busy && <Notice kind="error">{problem}</Notice>}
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
