export interface ReportedOutcome {
  readonly status: string;
  readonly code?: string;
  readonly call?: string;
  readonly approval?: string;
}

/** What the gateway decided. A result to which it added nothing is the tool's own. */
export function outcomeOf(result: { _meta?: Record<string, unknown>; isError?: unknown }): ReportedOutcome {
  const stated = result._meta?.["toolcard/outcome"] as ReportedOutcome | undefined;
  return stated ?? (result.isError ? { status: "failed", code: "tool_error" } : { status: "completed" });
}

/** The text blocks of a tool result, one to a line. */
export function textOf(result: object): string {
  const { content } = result as { content: { text?: string }[] };
  return content.flatMap((block) => block.text ?? []).join("\n");
}
