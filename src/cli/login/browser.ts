import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { ConfigError } from "../../core/errors.js";
import type { Browser } from "../../identity/servers/login.js";
import { printToStderr } from "../stderr-log.js";

const PATIENCE_MINUTES = 10;
const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
};

/** Takes the redirect on loopback, or pasted into the terminal where the browser is on another machine. */
export async function openBrowser(port: number | undefined, launches: boolean): Promise<Browser> {
  const server = createServer();
  await once(server.listen(port ?? 0, "127.0.0.1"), "listening").catch((error) => {
    throw new ConfigError(
      `Port ${port} cannot take the sign-in (${error.code}). Free it, or change oauth.callback_port.`,
    );
  });
  const redirectUri = `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`;

  const visit = (url: URL, state: string): Promise<URLSearchParams> =>
    new Promise((resolve, reject) => {
      const answerIn = (address: string): URLSearchParams | undefined => {
        const query = URL.canParse(address, redirectUri) ? new URL(address, redirectUri).searchParams : undefined;
        return query?.get("state") === state ? query : undefined;
      };
      server.on("request", (request, response) => {
        const answer = answerIn(request.url ?? "");
        response.writeHead(answer ? 200 : 400, { "content-type": "text/plain; charset=utf-8", connection: "close" });
        if (answer) response.once("close", () => resolve(answer));
        response.end(answer ? "Toolcard has the answer. Go back to the terminal." : "This is not the awaited sign-in.");
      });
      createInterface({ input: process.stdin }).on("line", (line) => {
        const answer = answerIn(line.trim());
        if (answer) resolve(answer);
        else if (line.trim()) printToStderr(`That is not this sign-in's answer. It starts with ${redirectUri}?`);
      });
      setTimeout(reject, PATIENCE_MINUTES * 60_000, new Error(`Nobody signed in within ${PATIENCE_MINUTES} minutes.`));
      printToStderr(
        `Sign in at:\n\n  ${url.href}\n\nIf your browser is on another machine, paste the address it ends on here.`,
      );
      if (launches) launch(url);
    });
  return { redirectUri, visit };
}

/** No shell reads the URL. If nothing opens, the person still has it in the terminal. */
function launch(url: URL): void {
  const [command = "xdg-open", ...args] = OPENERS[process.platform] ?? [];
  spawn(command, [...args, url.href], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}
