import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** What a scripted model does next, in no provider's form. Text for `args` is sent as it is. */
export interface Move {
  text?: string;
  calls?: [name: string, args: object | string][];
  isCutOff?: boolean;
  status?: number;
  headers?: Record<string, string>;
  body?: unknown;
}

export interface Seen {
  path: string;
  headers: IncomingHttpHeaders;
  // biome-ignore lint/suspicious/noExplicitAny: tests read any provider's request
  body: any;
}

type Script = Move[] | ((request: Seen, index: number) => Move | Promise<Move>);

/** A model endpoint on loopback that answers in the form of whichever provider's path is asked. */
export async function standIn(script: Script): Promise<{ url: string; requests: Seen[] }> {
  const requests: Seen[] = [];
  const server = createServer(async (request, response) => {
    const seen = { path: request.url ?? "", headers: request.headers, body: JSON.parse(await text(request)) };
    const index = requests.push(seen) - 1;
    const move = Array.isArray(script) ? (script[index] ?? { status: 400 }) : await script(seen, index);
    response.writeHead(move.status ?? 200, { "content-type": "application/json", ...move.headers });
    response.end(JSON.stringify(move.body ?? responseOf(seen.path, move, index)));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}

function responseOf(path: string, { text, calls: made = [], isCutOff }: Move, index: number): object {
  const calls = made.map(([name, args], at) => {
    const json = typeof args === "string" ? args : JSON.stringify(args);
    return { id: `call_${index}_${at}`, name, args, json };
  });
  if (path.endsWith("/chat/completions")) {
    const tool_calls = calls.map(({ id, name, json }) => ({
      id,
      type: "function",
      function: { name, arguments: json },
    }));
    const message = { role: "assistant", content: text ?? null, ...(calls.length > 0 && { tool_calls }) };
    const finish_reason = isCutOff ? "length" : calls.length > 0 ? "tool_calls" : "stop";
    return { choices: [{ index: 0, message, finish_reason }], usage: { prompt_tokens: 100, completion_tokens: 10 } };
  }
  if (path.endsWith("/responses")) {
    const items = calls.map(({ id, name, json }) => ({ type: "function_call", call_id: id, name, arguments: json }));
    const said = text ? [{ type: "message", role: "assistant", content: [{ type: "output_text", text }] }] : [];
    const reasoning = { type: "reasoning", id: `rs_${index}`, summary: [], encrypted_content: "signature" };
    return {
      object: "response",
      output: [reasoning, ...said, ...items],
      usage: { input_tokens: 100, output_tokens: 10 },
    };
  }
  if (path.endsWith("/messages")) {
    const uses = calls.map(({ id, name, args }) => ({ type: "tool_use", id, name, input: args }));
    const content = [
      { type: "thinking", thinking: "Hm.", signature: "signature" },
      ...(text ? [{ type: "text", text }] : []),
      ...uses,
    ];
    const stop_reason = isCutOff ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn";
    return {
      role: "assistant",
      content,
      stop_reason,
      usage: { input_tokens: 60, cache_read_input_tokens: 40, output_tokens: 10 },
    };
  }
  const uses = calls.map(({ name, args }) => ({ functionCall: { name, args }, thoughtSignature: "signature" }));
  const content = { role: "model", parts: [{ text: "Hm.", thought: true }, ...(text ? [{ text }] : []), ...uses] };
  return {
    candidates: [{ content, finishReason: isCutOff ? "MAX_TOKENS" : "STOP" }],
    usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 6, thoughtsTokenCount: 4 },
  };
}
