import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // test/suites needs more than Node; .ci/run sets each one up and names it in TOOLCARD_SUITE.
    include: [
      process.env.TOOLCARD_SUITE ? `test/suites/${process.env.TOOLCARD_SUITE}/**/*.test.ts` : "test/**/*.test.ts",
    ],
    exclude: process.env.TOOLCARD_SUITE ? [] : ["test/suites/**"],
    silent: "passed-only",
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: "150%",
    expect: { poll: { timeout: 20_000 } },
  },
});
