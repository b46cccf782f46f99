import type { Section } from "./section.js";

export const IMPROVE: Section = {
  heading: "Improving cards and tools",
  commands: [
    {
      syntax: "test",
      summary: "Run the cards' tests, with no server",
      examples: ["test", "test --config stricter.yaml"],
      load: () => import("../commands/test.js"),
    },
    {
      syntax: "replay",
      summary: "List the recorded calls that another config would have decided differently",
      flags: { "--against <file>": "the other config (required)" },
      examples: ["replay --against stricter.yaml"],
      load: () => import("../commands/replay.js"),
    },
    {
      syntax: "lint [file]",
      summary: "Judge the tools' definitions: the catalog's, or those of a saved tools/list result",
      flags: {
        "--user <id>": "only the tools that this user sees (default: all)",
        "--off <rule[:pattern]>...": "turn a rule off, for all tools or those that match; may be repeated",
        "--strict": "exit with 1 on a warning too",
        "--sarif": "print SARIF 2.1.0",
        "--rules": "list the rules",
      },
      examples: ["lint", "lint tools.json --strict --off 'name-vague:search'", "lint --sarif > toolcard.sarif"],
      load: () => import("../commands/lint.js"),
    },
    {
      syntax: "eval <suite>",
      summary: "Score a model's use of the catalog, on a suite or a BFCL file; or report a saved run",
      flags: {
        "--model <name>": "the model; this and the next seven win over the suite's own",
        "--provider <api>": "openai (default; any compatible endpoint), openai-responses, anthropic or gemini",
        "--url <url>": "the API's base, such as http://127.0.0.1:8080/v1",
        "--key-env <name>": "the variable that holds the key",
        "--temperature <n>": "default: the provider's",
        "--max-tokens <n>": "for one response",
        "--timeout <duration>": "for one request (default: 2m)",
        "--rpm <n>": "at most this many requests a minute",
        "--repeats <n>": "trials of each case (default: the suite's, or 1)",
        "--threshold <share>": "exit 1 under this pass rate (default: the suite's, or 100%)",
        "--concurrency <n>": "trials at a time (default: 1)",
        "--case <pattern>": "only the cases with such a name; * stands for any text",
        "--limit <n>": "only the first n cases",
        "--answers <file>": "a BFCL file's answers (default: its namesake in possible_answer/)",
        "--out <file>": "where the run is saved (default: under .toolcard/eval)",
        "--resume <run>": "finish this saved run",
        "--compare <run>": "compare with this saved run",
        "--junit <file>": "write a JUnit report",
        "--html <file>": "write the report as one page",
      },
      examples: [
        "eval eval.yaml --model local --url http://127.0.0.1:8080/v1 --out before.jsonl",
        "eval eval.yaml --config search.yaml --compare before.jsonl --html report.html",
        "eval BFCL_v4_parallel.json --provider anthropic --model MODEL --limit 50",
      ],
      load: () => import("../commands/eval.js"),
    },
  ],
};
