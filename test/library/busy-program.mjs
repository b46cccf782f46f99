// A program that closes the library with every kind of work under way, and prints how each call ended.
import { createToolcard, defineTool } from "../../dist/index.js";

let started = 0;
const run = () => new Promise(() => started++);
const tool = (name, keys) => defineTool({ name, description: "Never ends.", risk: "write", run, ...keys });
const toolcard = await createToolcard({
  tools: [
    tool("plain"),
    tool("task", { background: true }),
    tool("held", { risk: "approval", approval: { wait: "1h" } }),
  ],
  config: { servers: { mute: { command: process.execPath, args: ["-e", "setInterval(() => {}, 1000)"] } } },
});
await toolcard.serveHttp({ port: 0 });
const calls = ["plain", "task", "held"].map((name) => toolcard.call(name));
while (started < 2 || (await toolcard.approvals()).length === 0) await new Promise((next) => setTimeout(next, 10));
await toolcard.close();
console.log((await Promise.all(calls)).map(({ status }) => status).join(" "));
