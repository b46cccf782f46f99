import { useEffect, useState } from "preact/hooks";
import type { SessionView } from "../src/console/api/shapes.js";
import { type ApiError, events, get, hasSignedIn, signIn } from "./api.js";
import { Frame } from "./frame.js";
import { failureOf, placeAfterSignIn, SignIn } from "./pages/sign-in.js";
import { usePlace } from "./place.js";

interface Standing {
  readonly session?: SessionView;
  readonly problem?: string;
  readonly signingIn?: boolean;
}

/** Decides between the sign-in page and the console. */
export function App() {
  const place = usePlace();
  const [standing, setStanding] = useState<Standing>();
  const link = place.page === "sign-in" ? place.id : undefined;
  const failure = place.page === "sign-in-failed" ? failureOf(place.id) : undefined;

  const resume = async (): Promise<void> => {
    if (!hasSignedIn()) return setStanding({});
    await get<SessionView>("session").then(
      (session) => setStanding({ session }),
      (error: ApiError) => setStanding({ problem: error.code === "signed_out" ? undefined : error.message }),
    );
  };

  useEffect(() => {
    const leave = (): void => setStanding((last) => (last?.session ? {} : last));
    events.addEventListener("signed-out", leave);
    return () => events.removeEventListener("signed-out", leave);
  }, []);

  useEffect(() => {
    // Replaced, so that the link's secret is not kept in the history.
    if (link || failure) location.replace(placeAfterSignIn());
    if (failure) return setStanding({ problem: failure });
    if (!link) return void (standing || resume());
    setStanding({ signingIn: true });
    signIn(link).then(
      (session) => setStanding({ session }),
      (error: ApiError) => setStanding({ problem: error.message }),
    );
  }, [link, failure]);

  if (!standing || standing.signingIn) return null;
  if (standing.session) return <Frame session={standing.session} place={place} />;
  return <SignIn problem={standing.problem} />;
}
