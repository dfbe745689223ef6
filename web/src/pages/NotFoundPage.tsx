import { Link } from "../components/Link";
import { useTitle } from "../state/use-title";

export function NotFoundPage({ what }: { what: string }) {
  useTitle("Not found");
  return (
    <div class="placeholder">
      <h1>Not found</h1>
      <p>
        There is no {what}. <Link href="/">See all grinds</Link>
      </p>
    </div>
  );
}
