// The floor on stdio: lines in, lines out, ids remapped, nothing checked or recorded. argv: COMMAND ARGS...
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const [command, ...args] = process.argv.slice(2);
const child = spawn(command, args, { stdio: ["pipe", "pipe", "ignore"] });
const waiting = new Map();
let next = 0;
createInterface({ input: child.stdout }).on("line", (line) => {
  const reply = JSON.parse(line);
  process.stdout.write(`${JSON.stringify({ ...reply, id: waiting.get(reply.id) })}\n`);
  waiting.delete(reply.id);
});
createInterface({ input: process.stdin }).on("line", (line) => {
  const message = JSON.parse(line);
  if (message.id !== undefined) waiting.set(++next, message.id);
  child.stdin.write(`${JSON.stringify(message.id === undefined ? message : { ...message, id: next })}\n`);
});
