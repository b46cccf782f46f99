/** What the help says of a command. Its code, `commands/NAME.ts`, is loaded only when it runs. */
export interface Usage {
  readonly syntax: string;
  readonly summary: string;
  /** A flag that ends in `...` may be repeated, and gives a list. */
  readonly flags?: Readonly<Record<string, string>>;
  readonly examples: readonly string[];
  /** `run` takes the flags, then the operands, and gives the exit status. */
  load(): Promise<{ run(options: never, ...operands: never[]): Promise<number> }>;
}

const USER = { "--user <id>": "act as this user from the config (default: local)" };

export const COMMANDS: readonly Usage[] = [
  {
    syntax: "init",
    summary: "Import hosts' server lists; write the config and the lock file",
    flags: {
      "--from <file>...": "a host's config; may be repeated (default: those that are found)",
      "--wait <duration>": "how long a server may take to start (default: 20s)",
      "--openapi <file>": "draft cards from an OpenAPI description instead",
      "--operation <id>...": `with --openapi: an operationId, "METHOD /path" or a pattern; may be repeated`,
      "--base-url <url>": "with --openapi: the API's address, in place of the description's",
    },
    examples: [
      "init",
      "init --from .mcp.json --from ~/.codex/config.toml",
      "init --openapi shop.yaml --operation getOrder",
    ],
    load: () => import("./commands/init.js"),
  },
  {
    syntax: "add <server>",
    summary: "Add a server from an MCP registry or a server.json, pinned, with its tools waiting for review",
    flags: {
      "--registry <url>": "the registry (default: $TOOLCARD_REGISTRY, or the official one)",
      "--name <name>": "its name in the config",
      "--via <way>": "npm, pypi, nuget, oci or remote (default: the first that can be pinned)",
      "--set <name=value>...": "a value for one of its inputs; may be repeated",
    },
    examples: [
      "add io.github.acme/weather",
      "add io.github.acme/weather@1.2.0 --set UNITS=celsius",
      "add ./server.json",
    ],
    load: () => import("./commands/add.js"),
  },
  {
    syntax: "check",
    summary: "Validate the config, reach each server, and say what is wrong or unguarded",
    flags: { "--wait <duration>": "how long a server may take to start (default: 20s)" },
    examples: ["check", "check --config staging.yaml --wait 2m"],
    load: () => import("./commands/check.js"),
  },
  {
    syntax: "serve",
    summary: "Serve MCP, on stdio or over HTTP",
    flags: {
      ...USER,
      "--http <[host:]port>": "listen here in place of stdio; the host defaults to 127.0.0.1",
      "--drain <duration>": "over HTTP, how long calls in flight get after a signal (default: 25s)",
    },
    examples: ["serve --config /home/ana/toolcard.yaml", "serve --http 8080", "serve --http [::1]:0"],
    load: () => import("./commands/serve.js"),
  },
  {
    syntax: "tools",
    summary: "List the tools that a user's model sees",
    flags: USER,
    examples: ["tools", "tools --user ana --json"],
    load: () => import("./commands/tools.js"),
  },
  {
    syntax: "call <name> [json]",
    summary: "Make one call through the pipeline; - reads the arguments from stdin",
    flags: { ...USER, "--dry-run": "print the decision and its reasons, and do not run the tool" },
    examples: [
      `call get_charge '{"charge_id":"ch_1"}' --user ana`,
      `call issue_refund '{"charge_id":"ch_1","amount":150}' --user ana --dry-run`,
      "call files_write_file - < arguments.json",
    ],
    load: () => import("./commands/call.js"),
  },
  {
    syntax: "approvals",
    summary: "List the calls that wait for a yes",
    flags: { "--user <id>": "only those that this user may approve" },
    examples: ["approvals", "approvals --user fin --json"],
    load: () => import("./commands/approvals.js"),
  },
  {
    syntax: "approve <id>",
    summary: "Say yes to a waiting call",
    flags: USER,
    examples: ["approve a_5f0c1d2e3b4a69788796 --user fin"],
    load: () => import("./commands/approve.js"),
  },
  {
    syntax: "reject <id>",
    summary: "Say no to a waiting call",
    flags: { ...USER, "--reason <text>": "what the model is told" },
    examples: [`reject a_5f0c1d2e3b4a69788796 --user fin --reason "Already refunded"`],
    load: () => import("./commands/reject.js"),
  },
  {
    syntax: "resolve <call>",
    summary: "Settle a call whose outcome is unknown",
    flags: {
      "--ran": "it took effect, and keeps its once key and its share of each limit",
      "--not-run": "it took no effect, so its once key and its sums are freed",
      ...USER,
    },
    examples: ["log --status unknown", "resolve c_mjl2x0qk0001a1b2c3d4e5 --not-run"],
    load: () => import("./commands/resolve.js"),
  },
  {
    syntax: "log [call]",
    summary: "List recorded calls, oldest first, or tell one call's story",
    flags: {
      "--user <id>": "only this user's",
      "--tool <pattern>": "only these tools: an id, a server, or a pattern with *",
      "--status <status>": "completed, refused, pending, failed, unknown or running",
      "--code <code>": "such as denied, limit or timeout",
      "--since <time>": "a duration back from now, such as 2h, or an ISO date or time",
      "--until <time>": "as --since",
      "--limit <n>": "only the newest n",
      "--all": "add resource reads, prompt gets, config loads and operators' acts",
      "--verify": "check the record's hash chain, and print its head",
      "--head <head>": "with --verify: also check that the record still holds this earlier head",
    },
    examples: ["log --since 1h --status refused", "log --tool 'billing/*' --limit 20 --json", "log --verify"],
    load: () => import("./commands/log.js"),
  },
  {
    syntax: "trim",
    summary: "Remove old calls from the record, and leave the chain checkable",
    flags: { "--keep <duration>": "how far back to keep (default: the config's retention)", ...USER },
    examples: ["trim --keep 90d"],
    load: () => import("./commands/trim.js"),
  },
  {
    syntax: "move-store",
    summary: "Copy a SQLite store, whole, into an empty PostgreSQL store",
    flags: {
      "--from <file>": "default: the config's store if it is a file, or else .toolcard/store.db",
      "--to <url>": "default: the config's store",
      ...USER,
    },
    examples: ["move-store --to postgres://toolcard@db.example.com/toolcard", "move-store --from old/store.db"],
    load: () => import("./commands/move-store.js"),
  },
  {
    syntax: "replay",
    summary: "List the recorded calls that another config would have decided differently",
    flags: { "--against <file>": "the other config (required)" },
    examples: ["replay --against stricter.yaml"],
    load: () => import("./commands/replay.js"),
  },
  {
    syntax: "review",
    summary: "Show new and changed definitions, or accept them into the lock file",
    flags: { "--accept [pattern]": "accept all, or those that match", ...USER },
    examples: ["review", "review --accept 'github/*'"],
    load: () => import("./commands/review.js"),
  },
  {
    syntax: "disable <pattern>",
    summary: "Turn tools or whole servers off, in every process, from the next call on",
    flags: USER,
    examples: ["disable billing/issue_refund", "disable billing", "disable '*'"],
    load: () => import("./commands/disable.js"),
  },
  {
    syntax: "enable <pattern>",
    summary: "Turn disabled tools on again",
    flags: USER,
    examples: ["enable billing/issue_refund", "enable '*'"],
    load: () => import("./commands/enable.js"),
  },
  {
    syntax: "login <server>",
    summary: "Sign in to a server with OAuth",
    flags: { "--user <id>": "for this user of a per_user server", "--no-browser": "only print the link" },
    examples: ["login docs", "login mail --user ana --no-browser"],
    load: () => import("./commands/login.js"),
  },
  {
    syntax: "logout <server>",
    summary: "Delete and revoke the sign-in to a server",
    flags: { "--user <id>": "for this user of a per_user server" },
    examples: ["logout docs", "logout mail --user ana"],
    load: () => import("./commands/logout.js"),
  },
  {
    syntax: "console",
    summary: "Print a sign-in link, serving the console first if nothing else does",
    flags: { ...USER, "--port <port>": "where to serve it, on loopback (default: a free port)" },
    examples: ["console", "console --user fin"],
    load: () => import("./commands/console.js"),
  },
  {
    syntax: "search [query...]",
    summary: "Rank the tools that a user may see",
    flags: { ...USER, "--limit <n>": "the most tools to print (default: 10)", "--server <name>": "only this server's" },
    examples: [`search "refund a charge"`, `search "open issues" --server github --limit 3 --json`],
    load: () => import("./commands/search.js"),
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
    load: () => import("./commands/lint.js"),
  },
  {
    syntax: "test",
    summary: "Run the cards' tests, with no server",
    examples: ["test", "test --config stricter.yaml"],
    load: () => import("./commands/test.js"),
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
    load: () => import("./commands/eval.js"),
  },
];
