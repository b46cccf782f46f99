import { escaped } from "./markup.js";
import { total } from "./statistics.js";
import type { CaseSummary, Summary } from "./summary.js";
import { headline, transcript } from "./wording.js";

/** One test for each case. It fails if any repeat missed. */
export function junitReport(summary: Summary): string {
  const { cases, suite } = summary;
  const count = (tag: string): number => cases.filter((each) => tagOf(each) === tag).length;
  const counts = `tests="${cases.length}" failures="${count("failure")}" errors="${count("error")}"`;
  const time = total(cases.map(secondsOf)).toFixed(3);
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${counts} time="${time}">`,
    `<testsuite name="${escaped(suite)}" ${counts} skipped="${count("skipped")}" time="${time}">`,
    "<properties>",
    ...headline(summary).map(([name, value]) => `<property name="${name}" value="${escaped(value)}"/>`),
    "</properties>",
    ...cases.map(
      (each) =>
        `<testcase classname="${escaped(suite)}" name="${escaped(each.name)}" time="${secondsOf(each).toFixed(3)}">${bodyOf(each)}</testcase>`,
    ),
    "</testsuite>",
    "</testsuites>\n",
  ].join("\n");
}

function tagOf({ passed, judged, errors }: CaseSummary): string | undefined {
  return passed < judged ? "failure" : errors > 0 ? "error" : judged === 0 ? "skipped" : undefined;
}

function bodyOf(each: CaseSummary): string {
  const tag = tagOf(each);
  const trial = each.trials.find(({ verdict }) => verdict === (tag === "failure" ? "miss" : "error"));
  if (!trial) return tag ? "<skipped/>" : "";
  const message = `${each.passed} of ${each.trials.length} passed. ${trial.reason}`;
  const story = transcript(trial).map(([label, text]) => `${label}: ${text}`);
  return `<${tag} type="${trial.mode ?? "error"}" message="${escaped(message)}">${escaped(story.join("\n"))}</${tag}>`;
}

function secondsOf({ trials }: CaseSummary): number {
  return total(trials.map(({ ms }) => ms)) / 1000;
}
