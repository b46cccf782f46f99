// Each provider's own SDK, driven with no cast. `sdks.test.ts` both runs and type-checks this file.
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import Anthropic from "@anthropic-ai/sdk";
import { type Content, GoogleGenAI } from "@google/genai";
import { generateText, stepCountIs } from "ai";
import OpenAI from "openai";
import type { Provider, Toolset } from "../../src/providers/toolset.js";

const model = "stand-in";
const apiKey = "unused";
const content = "Is the Harbor sofa in stock?";

/** One round by hand with `run`, and the rest with `loop`. Each gives the model's last text. */
export const SDK_LOOPS: { [P in Provider]: (toolset: Toolset<P>, baseURL: string) => Promise<string> } = {
  async openai({ tools, run, loop }, baseURL) {
    const client = new OpenAI({ baseURL, apiKey });
    const messages: OpenAI.ChatCompletionMessageParam[] = [{ role: "user", content }];
    const response = await client.chat.completions.create({ model, messages, tools });
    messages.push(...response.choices.map(({ message }) => message), ...(await run(response)));
    const { text } = await loop({
      messages,
      ask: (messages, signal) => client.chat.completions.create({ model, messages, tools }, { signal }),
    });
    return text;
  },

  async "openai-responses"({ tools, run, loop }, baseURL) {
    const client = new OpenAI({ baseURL, apiKey });
    const messages: OpenAI.Responses.ResponseInput = [{ role: "user", content }];
    const response = await client.responses.create({ model, input: messages, tools });
    const said = response.output.filter((item) => item.type === "function_call" || item.type === "reasoning");
    messages.push(...said, ...(await run(response)));
    const { text } = await loop({
      messages,
      ask: (input, signal) => client.responses.create({ model, input, tools }, { signal }),
    });
    return text;
  },

  async anthropic({ tools, run, loop }, baseURL) {
    const client = new Anthropic({ baseURL, apiKey });
    const messages: Anthropic.MessageParam[] = [{ role: "user", content }];
    const response = await client.messages.create({ model, max_tokens: 1000, messages, tools });
    messages.push({ role: "assistant", content: response.content }, ...(await run(response)));
    const { text } = await loop({
      messages,
      ask: (messages, signal) => client.messages.create({ model, max_tokens: 1000, messages, tools }, { signal }),
    });
    return text;
  },

  async gemini({ tools, run, loop }, baseUrl) {
    const client = new GoogleGenAI({ apiKey, vertexai: false, httpOptions: { baseUrl } });
    const messages: Content[] = [{ role: "user", parts: [{ text: content }] }];
    const response = await client.models.generateContent({ model, contents: messages, config: { tools } });
    messages.push(response.candidates?.[0]?.content ?? {}, ...(await run(response)));
    const { text } = await loop({
      messages,
      ask: (contents, abortSignal) =>
        client.models.generateContent({ model, contents, config: { tools, abortSignal } }),
    });
    return text;
  },

  async "vercel-ai"({ tools }, baseURL) {
    const provider = createOpenAICompatible({ name: model, baseURL });
    const { text } = await generateText({ model: provider(model), prompt: content, tools, stopWhen: stepCountIs(5) });
    return text;
  },
};
