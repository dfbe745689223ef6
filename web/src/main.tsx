import { render } from "preact";
import { App } from "./App";
import { followSignInLink } from "./state/session";

followSignInLink();
// Pasting a sign-in link over the same address loads no new page.
addEventListener("hashchange", followSignInLink);
render(<App />, document.body);
