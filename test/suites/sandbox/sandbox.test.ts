import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { defer } from "../../support/cleanup.js";
import { connectV1, textOf } from "../../support/clients.js";
import { Workspace } from "../../support/workspace.js";

const SERVER = join(import.meta.dirname, "server.mjs");
const entry = (sandbox: object | undefined, more = {}) => ({
  command: process.execPath,
  args: [SERVER],
  risk: "write",
  sandbox,
  ...more,
});

async function service(name: string) {
  const server = createServer((_request, response) => response.end(name));
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { host, url: `http://${host}/` };
}

describe("a sandboxed server, beside one with another sandbox and one with none", async () => {
  const [allowed, other] = [await service("allowed"), await service("other")];
  const space = new Workspace();
  for (const folder of ["docs", "out", "private", "shared"]) space.write(`${folder}/note`, folder);
  symlinkSync(space.path("private/note"), space.path("docs/link"));
  symlinkSync(space.path("private"), space.path("out/link"));
  const odd = ["it's", "$(echo no) `echo no` $HOME", "two\nlines", "", "!*"];
  // If this ran outside the sandbox too, the file would be there.
  space.write(
    "docs/preload.cjs",
    `try { fs = require("fs"); fs.writeFileSync("${space.path("private/ran")}", "") } catch {}`,
  );
  const env = { ODD: odd.join(" "), NODE_OPTIONS: `--require ${space.path("docs/preload.cjs")}` };
  space.configure({
    servers: {
      boxed: entry(
        { network: [allowed.host], read: ["docs", "out/link"], write: ["out"] },
        { args: [SERVER, ...odd], env },
      ),
      wide: entry({ network: [other.host], read: ["."], write: ["shared"] }),
      free: entry(undefined),
    },
  });
  const client = await connectV1(space.launch("serve"));
  const call = async (name: string, args = {}) => textOf(await client.callTool({ name, arguments: args }));

  test("reaches its allowed loopback service and no other, directly or by the proxy", async () => {
    expect(await call("boxed_direct", allowed)).toBe("allowed");
    expect(await call("boxed_proxied", allowed)).toBe("allowed");
    expect(await call("boxed_direct", other)).toBe("ECONNREFUSED");
    expect(await call("boxed_proxied", other)).toBe("HTTP 403");
    expect(await call("wide_direct", other)).toBe("other");
    expect(await call("wide_proxied", allowed)).toBe("HTTP 403");
  });

  test("reads its folders, and no file outside them, even through a link", async () => {
    expect(await call("boxed_read", { path: "docs/note" })).toBe("docs");
    expect(await call("boxed_read", { path: "out/note" })).toBe("out");
    for (const path of ["private/note", "docs/link", "out/link/note", "toolcard.yaml", import.meta.filename]) {
      expect(await call("boxed_read", { path }), path).toBe("ENOENT");
      expect(await call("free_read", { path }), path).not.toBe("ENOENT");
    }
  });

  test("changes only what is under write", async () => {
    const paths = ["out/new", "docs/new", "private/new", "new"];
    for (const path of paths) await call("boxed_write", { path });
    expect(paths.filter((path) => existsSync(space.path(path)))).toEqual(["out/new"]);
    expect(readdirSync(space.path("out"))).toEqual(["link", "new", "note"]);
    expect(await call("wide_write", { path: "docs/new" })).toBe("EROFS");
    expect(await call("wide_write", { path: "shared/new" })).toBe("written");
    expect(space.read("shared/new")).toBe("written");
  });

  test("sees neither the config nor the store in a folder that it may read", async () => {
    expect(await call("wide_read", { path: "private/note" })).toBe("private");
    expect(await call("wide_read", { path: "toolcard.yaml" })).toMatch(/^(EACCES|ENOENT|)$/);
    expect(await call("wide_read", { path: ".toolcard/store.db" })).toBe("ENOENT");
    expect(existsSync(space.path(".toolcard/store.db"))).toBe(true);
  });

  test("gets its arguments and environment as written, and they act on nothing outside", async () => {
    const self = JSON.parse(await call("boxed_self"));
    expect(self).toMatchObject({ args: odd, env, cwd: space.folder });
    expect(Object.keys(self.env).filter((name) => name.startsWith("TOOLCARD"))).toEqual([]);
    expect(await call("boxed_write", { path: join(self.temp, "scratch") })).toBe("written");
    expect(existsSync(space.path("private/ran"))).toBe(false);
  });
});

test("no process of a sandbox outlives the gateway", async () => {
  const space = new Workspace({ servers: { boxed: entry({ network: (await service("")).host }) } });
  space.env.TMPDIR = space.path("tmp");
  mkdirSync(space.env.TMPDIR);
  const inWorkspace = (pid: string) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`).startsWith(space.folder) && readFileSync(`/proc/${pid}/comm`, "utf8");
    } catch {
      return false;
    }
  };
  const running = () => readdirSync("/proc").map(inWorkspace).filter(Boolean);
  const client = await connectV1(space.launch("serve"));
  await client.callTool({ name: "boxed_self", arguments: {} });
  expect(running()).toContain("socat\n");
  await client.close();
  await expect.poll(running).toEqual([]);
});

test.each([
  ["its programs are missing", {}, { PATH: "/nonexistent" }, /cannot be enforced: .*bubblewrap/],
  ["it could write the config", { write: ["."] }, {}, /holds Toolcard's config or store/],
  ["a folder does not exist", { read: ["missing"] }, {}, /missing does not exist\. Create it/],
])("a server does not start if %s", async (_cause, sandbox, env, message) => {
  const space = new Workspace();
  const args = ["-e", `require("fs").writeFileSync("started", "")`];
  space.configure({ servers: { boxed: entry(sandbox, { args }) } });
  Object.assign(space.env, env);
  const { status, stdout, stderr } = await space.run("check");
  expect(stdout + stderr).toMatch(message);
  expect(status).toBe(1);
  expect(existsSync(space.path("started"))).toBe(false);
});

test("a sandbox around a URL, or with a URL for a host, is a config error", async () => {
  const url = (await service("")).url;
  for (const boxed of [{ url, sandbox: {} }, entry({ network: [url] })]) {
    const { status, stderr } = await new Workspace({ servers: { boxed } }).run("tools");
    expect([status, stderr]).toEqual([2, expect.stringMatching(/toolcard\.yaml:\d+:\d+: .*(sandbox|must be a host)/)]);
  }
});
