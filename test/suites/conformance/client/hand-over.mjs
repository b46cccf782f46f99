// The command that the suite runs for each scenario. It hands the scenario to the test's process, where a gateway
// costs far less than in a process of its own, and exits as the gateway fared.
import { request } from "node:http";

const { MCP_CONFORMANCE_SCENARIO: name, MCP_CONFORMANCE_CONTEXT: context = "{}", SCENARIO_PLAYER } = process.env;

request(SCENARIO_PLAYER, { method: "POST" }, (response) => {
  process.exitCode = response.statusCode === 200 ? 0 : 1;
  response.pipe(process.stderr);
}).end(JSON.stringify({ name, url: process.argv[2], context: JSON.parse(context) }));
