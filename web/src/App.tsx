import { Link } from "./components/Link";
import { Loading } from "./components/Loaded";
import { Notice } from "./components/Notice";
import { parseRoute, type Route } from "./logic/routes";
import { AgentsPage } from "./pages/AgentsPage";
import { GrindPage } from "./pages/grind/GrindPage";
import { GrindsPage } from "./pages/GrindsPage";
import { NotFoundPage } from "./pages/NotFoundPage";
import { SignInPage } from "./pages/SignInPage";
import { address } from "./state/address";
import { session, signOut } from "./state/session";
import { useAction } from "./state/use-action";

export function App() {
  const current = session.use();
  const route = parseRoute(address.use());
  if (current.state === "following-link") return <Loading />;
  if (current.state === "signed-out") return <SignInPage problem={current.problem} />;
  return <Shell route={route} />;
}

function Shell({ route }: { route: Route }) {
  const leaving = useAction();
  return (
    <>
      <a class="skip-link" href="#main">
        Skip to the content
      </a>
      <header class="top-bar">
        <Link class="brand" href="/">
          <img src="/assets/icon.svg" alt="" width="24" height="24" />
          grinder
        </Link>
        <nav aria-label="Main">
          <Link href="/" aria-current={route.page === "grinds" ? "page" : route.page === "grind"}>
            Grinds
          </Link>
          <Link href="/agents" aria-current={route.page === "agents" && "page"}>
            Agents
          </Link>
        </nav>
        <button class="quiet" onClick={() => leaving.start(signOut)}>
          Sign out
        </button>
      </header>
      <main id="main" tabIndex={-1}>
        {leaving.problem && <Notice kind="error">You are still signed in. {leaving.problem}</Notice>}
        <CurrentPage route={route} />
      </main>
    </>
  );
}

function CurrentPage({ route }: { route: Route }) {
  switch (route.page) {
    case "grinds":
      return <GrindsPage key={route.cursor} cursor={route.cursor} />;
    case "grind":
      return <GrindPage key={route.id} id={route.id} filter={route.filter} />;
    case "agents":
      return <AgentsPage />;
    case "unknown":
      return <NotFoundPage what="page at this address" />;
  }
}
