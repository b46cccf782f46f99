import type { IncomingMessage } from "node:http";
import { MIMEType } from "node:util";
import { messageOf } from "../../core/errors.js";
import { parseJson } from "../../core/json.js";
import { holdsMoreThan, mostValuesIn, nestsDeeperThan } from "../../core/json-scan.js";
import { Payload } from "../../core/payload.js";
import type { Bounds } from "../../core/settings.js";
import { dataResult, errorResult, interrupted, textResult, tooLarge, unreachable } from "../deliveries.js";
import { bodyOf } from "../response-body.js";
import type { Delivery } from "../source.js";
import type { Work } from "../work.js";
import { decompress } from "./content-encoding.js";
import { exchange, type HttpRequest } from "./exchange.js";

const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];
const QUOTED_CHARS = 2000;
const UNREADABLE = "Its content-encoding is broken, or is not gzip, deflate or br. Tell the user.";

const ADVICE: Readonly<Record<number, string>> = {
  400: "Check the arguments.",
  401: "The tool's credentials were not accepted. Other arguments will not help; tell the user.",
  403: "The tool may not do this. Tell the user.",
  404: "Nothing has that id or name. Check the arguments.",
  409: "It conflicts with the current state. Read that first.",
  422: "Check the arguments.",
  429: "Too many requests. Wait before trying again.",
};

/** Runs an `http` card's request. Redirects are followed only within its origin. */
export async function runHttp(first: HttpRequest, reads: boolean, bounds: Bounds, work: Work): Promise<Delivery> {
  let request = first;
  // After "see other", a write has probably been done, whatever comes of fetching the answer.
  let mayBeDone = false;
  try {
    for (let hops = 0; ; hops++) {
      const response = await exchange(request, reads, work);
      const { statusCode: status = 0, headers } = response;
      if (!REDIRECTS.includes(status) || headers.location === undefined) {
        if (mayBeDone && status >= 400) return lose(response, `The service redirected, and then answered ${status}.`);
        return await deliveryOf(response, bounds);
      }
      const url = new URL(headers.location, request.url);
      mayBeDone ||= status <= 303 && !reads;
      if (url.origin !== first.url.origin || hops === MAX_REDIRECTS) {
        const message = `The service redirected ${hops === MAX_REDIRECTS ? "too often" : "to another host"}, which was not followed.`;
        if (mayBeDone) return lose(response, message);
        response.destroy();
        return errorResult(message);
      }
      response.destroy();
      request = status <= 303 ? { method: "GET", url, headers: request.headers } : { ...request, url };
    }
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).code ?? messageOf(error);
    if (work.sent) return interrupted(`The connection to ${first.url.host} was lost (${cause}).`);
    return unreachable(`${first.url.host} could not be reached (${cause}).`);
  }
}

function lose(response: IncomingMessage, message: string): Delivery {
  response.destroy();
  return interrupted(message);
}

async function deliveryOf(response: IncomingMessage, bounds: Bounds): Promise<Delivery> {
  const { statusCode: status = 0, headers } = response;
  if (status >= 500) return lose(response, `The service answered HTTP ${status}.`);
  const sent = (await bodyOf(response, bounds.messageBytes)) ?? "too_large";
  const encoding = headers["content-encoding"];
  const isEncoded = encoding !== undefined && sent !== "too_large" && sent.length > 0;
  const body = isEncoded ? await decompress(sent, encoding, bounds.messageBytes) : sent;
  if (status >= 300) {
    const wait = headers["retry-after"] ? `Retry-After: ${headers["retry-after"]}.` : "";
    const heading = [`The service answered HTTP ${status}.`, ADVICE[status], wait].filter(Boolean).join(" ");
    // The body is a block of its own, so that `pick` and `omit` can shape it if it is JSON.
    const said = typeof body !== "string" && body.length <= QUOTED_CHARS ? [decode(body, response)] : [];
    const content = [heading, ...said].filter(Boolean).map((text) => ({ type: "text", text }));
    return { kind: "result", result: Payload.of({ content, isError: true }) };
  }
  if (body === "too_large") return tooLarge(`${bounds.messageBytes} bytes`);
  if (body === "unreadable") return { kind: "withheld", code: "invalid_result", message: UNREADABLE };
  if (body.length === 0) return dataResult({});

  const mimeType = headers["content-type"]?.split(";")[0]?.trim() ?? "";
  const media = /^(image|audio)\//.exec(mimeType)?.[1];
  if (media)
    return {
      kind: "result",
      result: Payload.of({ content: [{ type: media, data: body.toString("base64"), mimeType }] }),
    };
  const text = decode(body, response);
  if (nestsDeeperThan(text, bounds.nesting)) return tooLarge(`${bounds.nesting} levels of nesting`);
  const values = mostValuesIn(bounds.messageBytes);
  if (/^\s*[[{]/.test(text) && holdsMoreThan(text, values)) return tooLarge(`${values} keys and values`);
  try {
    return dataResult(parseJson(text));
  } catch {
    return textResult(text);
  }
}

function decode(body: Buffer, { headers }: IncomingMessage): string {
  try {
    return new TextDecoder(new MIMEType(headers["content-type"] ?? "").params.get("charset") ?? "utf-8").decode(body);
  } catch {
    // No type, or a character set that nobody knows.
    return new TextDecoder().decode(body);
  }
}
