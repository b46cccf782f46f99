import { useLive } from "../live.js";
import { Problem } from "../parts/layout.js";
import { linkTo } from "../place.js";

const WANTED = "toolcard.wanted";

const FAILURES = new Map([
  ["denied", "The identity provider did not let you in."],
  ["expired", "The sign-in took too long, or began in another browser. Try again."],
  ["identity", "Your account has no id that Toolcard can use, or has one that its config keeps for another user."],
]);

export function failureOf(word = ""): string {
  return FAILURES.get(word) ?? "The sign-in failed. The gateway's log has the cause.";
}

/** The page that was asked for before the trip to the identity provider. */
export function placeAfterSignIn(): string {
  const wanted = sessionStorage.getItem(WANTED);
  sessionStorage.removeItem(WANTED);
  return wanted?.startsWith("#/") && !wanted.startsWith("#/sign-in") ? wanted : linkTo("approvals");
}

export function SignIn({ problem }: { readonly problem?: string }) {
  const { data, error } = useLive<{ oidc: boolean }>("sign-in", 60_000);
  return (
    <main class="sign-in">
      <div class="panel">
        <img src="icon.svg" alt="" width="44" height="44" />
        <div>
          <h1>Sign in to Toolcard</h1>
          <p class="muted">Answer approvals, and see what your tools are doing.</p>
        </div>
        <Problem text={problem ?? error} />
        {data?.oidc && (
          <a class="button primary" href="auth/sign-in" onClick={() => sessionStorage.setItem(WANTED, location.hash)}>
            Continue with single sign-on
          </a>
        )}
        <p>{data?.oidc ? "Or get" : "Get"} a one-time link by running this beside the config:</p>
        <pre>toolcard console [--user ID]</pre>
      </div>
    </main>
  );
}
