import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { startProvider } from "../identity/provider.js";

/** An identity provider, the `auth` that names it, and the port on which it expects the console. */
export async function consoleProvider(accounts: Record<string, Record<string, unknown>>) {
  const spare = createServer();
  await once(spare.listen(0, "127.0.0.1"), "listening");
  const { port } = spare.address() as AddressInfo;
  const client = { client_id: "console", client_secret: "a-client-secret-for-tests" };
  const clients = [{ ...client, redirect_uris: [`http://127.0.0.1:${port}/auth/callback`] }];
  const provider = await startProvider({ accounts, clients });
  await once(spare.close(), "close");
  return {
    provider,
    port,
    auth: { issuer: provider.issuer, audience: `http://127.0.0.1:${port}/mcp`, console: client },
  };
}
