// The library, in a process of its own. For each number that it is sent, it makes that many calls, 32 at a time.
import { z } from "zod";
import { createToolcard, defineTool } from "../../dist/index.js";
import { load } from "./meter.mjs";

const [store, card] = process.argv.slice(2);
const echo = defineTool({
  name: "echo",
  description: "Repeats a text.",
  input: z.object({ text: z.string().max(200), times: z.number().int().min(1).optional() }),
  ...JSON.parse(card),
  run: ({ text }) => text,
});
const toolcard = await createToolcard({ tools: [echo], config: { store } });

async function call() {
  const { status, result } = await toolcard.call("echo", { text: "hello" }, { user: { id: "ana" } });
  if (status !== "completed") throw new Error(result.content[0].text);
}

process.on("message", (count) => load(call, count, 32).then(() => process.send("done")));
process.on("disconnect", () => toolcard.close());
process.send("ready");
