import { Link } from "./components/Link";
import { Loaded, Loading } from "./components/Loaded";
import { Notice } from "./components/Notice";
import { caseHistoryPath, casePath, historyPath, inquiriesPath, parseRoute, type Route } from "./logic/routes";
import { AgentPage } from "./pages/agents/AgentPage";
import { AgentsPage } from "./pages/agents/AgentsPage";
import { BuildsPage } from "./pages/builds/BuildsPage";
import { CaseHistoryPage } from "./pages/builds/CaseHistoryPage";
import { CiBuildPage } from "./pages/builds/CiBuildPage";
import { GrindPage } from "./pages/grind/GrindPage";
import { HistoryPage } from "./pages/history/HistoryPage";
import { TestsPage } from "./pages/history/TestsPage";
import { HomePage } from "./pages/home/HomePage";
import { HuntPage } from "./pages/hunt/HuntPage";
import { VerifyHuntPage } from "./pages/hunt/VerifyHuntPage";
import { InquiriesPage } from "./pages/inquiry/InquiriesPage";
import { NewGrindPage } from "./pages/NewGrindPage";
import { NotFoundPage } from "./pages/NotFoundPage";
import { RerunPage } from "./pages/rerun/RerunPage";
import { RunPage } from "./pages/run/RunPage";
import { SignInPage } from "./pages/SignInPage";
import { EditTargetPage } from "./pages/targets/EditTargetPage";
import { JenkinsBuildPage } from "./pages/targets/JenkinsBuildPage";
import { TargetPage } from "./pages/targets/TargetPage";
import { TargetsPage } from "./pages/targets/TargetsPage";
import { TokensPage } from "./pages/tokens/TokensPage";
import { TriageFormPage } from "./pages/triage/TriageFormPage";
import { TriagePage } from "./pages/triage/TriagePage";
import { address } from "./state/address";
import { CallerContext, identify, offerSignIn, session, type SigningIn, signOut, useCaller } from "./state/session";
import { useAction } from "./state/use-action";
import { POLL_IDLE_MS, useResource } from "./state/use-resource";

const SECTIONS: { name: string; path: string; pages: Route["page"][]; isForAdmins?: boolean }[] = [
  {
    name: "Grinds",
    path: "/",
    pages: ["home", "new", "grind", "run", "rerun", "verify", "search", "start-hunt", "hunts", "hunt", "verify-hunt"],
  },
  { name: "Tests", path: "/history", pages: ["tests", "history", "case-history"] },
  { name: "Builds", path: "/builds", pages: ["builds", "ci-build", "start-triage", "triages", "triage"] },
  { name: "Targets", path: "/targets", pages: ["targets", "target", "edit-target"] },
  { name: "Agents", path: "/agents", pages: ["agents", "agent"] },
  { name: "Tokens", path: "/tokens", pages: ["tokens"], isForAdmins: true },
];

export function App() {
  const current = session.use();
  if (current.state === "changing") return <Loading />;
  return <Identified signingIn={current.state === "signing-in" ? current : undefined} />;
}

/** The pages stay behind the sign-in page, so that they keep what was typed into them. */
function Identified({ signingIn }: { signingIn?: SigningIn }) {
  const { data, error, reload } = useResource(identify, {
    version: String(!signingIn),
    pollMs: ({ name }) => (name === null ? null : POLL_IDLE_MS),
  });
  const isRefused = error?.status === 401;
  return (
    <>
      {signingIn && <SignInPage {...signingIn} isOptional={data?.name === null && !isRefused} hidesPage={!!data} />}
      <div hidden={!!signingIn}>
        {/* Once there is a page, it reports an absent coordinator itself. */}
        <Loaded resource={{ data, error: data || isRefused ? undefined : error, reload }}>
          {(caller) => (
            <CallerContext.Provider value={caller}>
              <Shell />
            </CallerContext.Provider>
          )}
        </Loaded>
      </div>
    </>
  );
}

function Shell() {
  const { url, visit } = address.use();
  const route = parseRoute(url);
  const caller = useCaller();
  const leaving = useAction();
  return (
    <>
      <a class="skip-link" href="#main" onClick={skipToContent}>
        Skip to the content
      </a>
      <header class="top-bar">
        <Link class="brand" href="/" aria-label="grinder">
          <img src="/assets/icon.svg" alt="" width="24" height="24" />
          <span>grinder</span>
        </Link>
        <nav aria-label="Main">
          {SECTIONS.filter(({ isForAdmins }) => !isForAdmins || caller.role === "admin").map(
            ({ name, path, pages }) => (
              <Link key={name} href={path} aria-current={pages.includes(route.page)}>
                {name}
              </Link>
            ),
          )}
        </nav>
        {caller.name === null ? (
          <button onClick={offerSignIn}>Sign in</button>
        ) : (
          <>
            <span class="caller muted">
              {caller.name === caller.role ? caller.name : `${caller.name} (${caller.role})`}
            </span>
            <button class="quiet" onClick={() => leaving.start(signOut)}>
              Sign out
            </button>
          </>
        )}
      </header>
      <main id="main" tabIndex={-1}>
        {leaving.problem && <Notice kind="error">You are still signed in. {leaving.problem}</Notice>}
        <CurrentPage route={route} visit={visit} />
      </main>
    </>
  );
}

/** Following the link itself would count as a new visit, and empty a form. */
function skipToContent(event: Event) {
  event.preventDefault();
  document.getElementById("main")?.focus();
}

function CurrentPage({ route, visit }: { route: Route; visit: number }) {
  switch (route.page) {
    case "home":
      return <HomePage filter={route.filter} />;
    case "new":
      return <NewGrindPage key={visit} linked={route.values} />;
    case "grind":
      return <GrindPage key={casePath(route.id, route.filter.case)} {...route} />;
    case "run":
      return <RunPage key={`${route.id}/${route.run}`} id={route.id} run={route.run} />;
    case "rerun":
    case "verify":
    case "search":
    case "start-hunt":
      return <RerunPage key={visit} kind={route.page} id={route.id} linked={route.values} />;
    case "hunts":
      return <InquiriesPage key={inquiriesPath("hunt", route.cursor)} kind="hunt" cursor={route.cursor} />;
    case "hunt":
      return <HuntPage key={route.id} id={route.id} />;
    case "verify-hunt":
      return <VerifyHuntPage key={visit} id={route.id} linked={route.values} />;
    case "tests":
      return <TestsPage days={route.days} />;
    case "history":
      return <HistoryPage key={historyPath(route.name, route.testCase)} {...route} />;
    case "case-history":
      return <CaseHistoryPage key={caseHistoryPath(route.project, route.testCase)} {...route} />;
    case "builds":
      return <BuildsPage filter={route.filter} />;
    case "ci-build":
      return <CiBuildPage key={route.id} id={route.id} />;
    case "start-triage":
      return <TriageFormPage key={visit} id={route.id} linked={route.values} />;
    case "triages":
      return <InquiriesPage key={inquiriesPath("triage", route.cursor)} kind="triage" cursor={route.cursor} />;
    case "triage":
      return <TriagePage key={route.id} id={route.id} />;
    case "agents":
      return <AgentsPage on={route.on} state={route.state} />;
    case "agent":
      return <AgentPage key={route.name} name={route.name} />;
    case "tokens":
      return <TokensPage />;
    case "targets":
      return <TargetsPage />;
    case "target":
      return <TargetPage key={visit} name={route.name} linked={route.values} />;
    case "edit-target":
      return <EditTargetPage key={visit} name={route.name} />;
    case "jenkins-build":
      return <JenkinsBuildPage key={visit} {...route} />;
    case "unknown":
      return <NotFoundPage what="page at this address" />;
  }
}
