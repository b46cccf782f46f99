import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { connectV1, connectV2, type Target } from "./clients.js";

export const ERAS = ["legacy", "modern"] as const;
export const CONFIRM = { action: "accept", content: { confirm: true } } as const;
export const DECLINE = { action: "decline" } as const;

export interface HostOptions {
  readonly token?: string;
  /** With this the host can show forms, and this is the person who answers them. */
  readonly answer?: (form: { message: string }) => object | Promise<object>;
}

/** An official client of either era behind one face. `forms` has the message of each form that it was shown. */
export async function connectHost(era: (typeof ERAS)[number], target: Target, { token, answer }: HostOptions = {}) {
  const forms: string[] = [];
  const show = ({ params }) => {
    forms.push(params.message);
    return answer(params);
  };
  const request = era === "legacy" ? ElicitRequestSchema : "elicitation/create";
  const client = await (era === "legacy" ? connectV1 : connectV2)(target, {
    token,
    capabilities: answer && { elicitation: { form: {} } },
    prepare: answer && ((client) => client.setRequestHandler(request, show)),
  });
  const call = (name: string, args: object = {}, options?: object) => {
    const params = { name, arguments: args };
    return era === "legacy" ? client.callTool(params, undefined, options) : client.callTool(params, options);
  };
  return { client, call, forms };
}
