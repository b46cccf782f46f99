import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { toStrictJsonSchema } from "openai/lib/transform";
import { expect, test } from "vitest";
import { fitTools, type OfferedTool } from "../../../src/providers/fit.js";
import { VERCEL_LIMITS } from "../../../src/providers/formats/vercel-ai.js";
import { FORMATS } from "../../../src/providers/toolset.js";

const folder = join(process.env.TOOLCARD_DATA ?? "../shared/data", "catalogs");
const catalogs = readdirSync(folder).map((file): OfferedTool[] =>
  JSON.parse(readFileSync(join(folder, file), "utf8")).tools.map((tool: OfferedTool) => ({
    ...tool,
    name: `${file.replace(".json", "")}_${tool.name}`,
  })),
);
const ajv = new Ajv2020({ strict: false });
const providers = { ...FORMATS, "vercel-ai": { limits: VERCEL_LIMITS } };

test.each(Object.entries(providers))(
  "every real tool converts for %s, or is left out with a reason",
  (provider, { limits }) => {
    const all = catalogs.map((tools) => fitTools(tools, limits));
    const fitted = all.flatMap((each) => each.fitted);
    const leftOut = all.flatMap((each) => each.leftOut);
    console.log(`${provider}: ${fitted.length} of ${catalogs.flat().length} tools`, leftOut);
    expect(fitted.length + leftOut.length).toBe(catalogs.flat().length);
    expect(leftOut.length).toBeLessThan(fitted.length / 100);
    for (const { name, schema, original } of fitted) {
      expect(name).toMatch(provider === "gemini" ? /^[A-Za-z_][\w-]{0,63}$/ : /^[\w-]{1,128}$/);
      expect(name.length).toBeLessThanOrEqual(limits.maxNameLength);
      expect(ajv.validateSchema(schema), `${name}: ${ajv.errorsText()}`).toBe(true);
      expect(JSON.stringify(schema)).not.toContain('"$ref":"');
      const { properties = {} } = original.inputSchema as { properties?: object };
      expect(Object.keys(schema.properties ?? {})).toEqual(expect.arrayContaining(Object.keys(properties)));
    }
  },
);

test("every schema that is sent as strict is one that OpenAI's SDK takes as strict, unchanged", () => {
  const strict = catalogs
    .flatMap((tools) => fitTools(tools, FORMATS.openai.limits, true).fitted)
    .filter((tool) => tool.strict);
  console.log(`strict: ${strict.length} of ${catalogs.flat().length} tools`);
  expect(strict.length).toBeGreaterThan(catalogs.flat().length * 0.8);
  for (const { name, schema } of strict) {
    const sent = JSON.parse(JSON.stringify(schema));
    expect(toStrictJsonSchema(structuredClone(sent)), name).toEqual(sent);
  }
});
