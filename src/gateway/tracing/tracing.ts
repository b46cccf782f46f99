import type * as Api from "@opentelemetry/api";
import type { JsonObject } from "../../core/json.js";
import type { Outcome } from "../../core/outcome.js";
import type { Request } from "../../core/request.js";
import { traceContextIn, withTraceContext } from "../../core/trace-context.js";
import type { Source } from "../../sources/source.js";

/** A span for each call, and under it one for each request to a tool. They hold no arguments and no results. */
export class Tracing {
  constructor(
    private readonly api: typeof Api,
    private readonly tracer: Api.Tracer,
    readonly close: () => Promise<void>,
  ) {}

  /** `tool` is the name that was called, if there is such a tool. */
  async around(
    request: Request,
    tool: string | undefined,
    road: (request: Request) => Promise<Outcome>,
  ): Promise<Outcome> {
    const { method, params, user } = request;
    const [span, traced] = this.start(method, tool, this.api.SpanKind.SERVER, params);
    const outcome = await road({ ...request, params: traced });
    const { call, status, code } = outcome;
    span.setAttributes({ "user.id": user.id, "toolcard.call": call, "toolcard.status": status, "toolcard.code": code });
    this.end(span, status === "failed" || status === "unknown" ? code : undefined);
    return outcome;
  }

  wrap(source: Source, server: string): Source {
    return {
      send: async (permit, outgoing) => {
        const [span, params] = this.start(
          outgoing.method,
          outgoing.definition?.name,
          this.api.SpanKind.CLIENT,
          outgoing.params,
        );
        span.setAttributes({ "toolcard.call": permit.call, "toolcard.server": server || undefined });
        const delivery = await source.send(permit, { ...outgoing, params });
        this.end(span, "code" in delivery ? delivery.code : delivery.kind === "error" ? "tool_error" : undefined);
        return delivery;
      },
    };
  }

  /** The new span, and the params with it as their trace context. */
  private start(
    method: string,
    tool: string | undefined,
    kind: Api.SpanKind,
    params: JsonObject,
  ): [Api.Span, JsonObject] {
    const { context, trace, createTraceState } = this.api;
    const { traceparent, tracestate } = traceContextIn(params._meta) ?? {};
    const [, traceId, spanId = "", flags = ""] = traceparent?.split("-") ?? [];
    const remote = traceId && {
      traceId,
      spanId,
      traceFlags: Number.parseInt(flags, 16),
      traceState: createTraceState(tracestate),
      isRemote: true,
    };
    const parent = remote ? trace.setSpanContext(context.active(), remote) : context.active();
    const attributes = { "mcp.method.name": method, "gen_ai.tool.name": tool };
    const span = this.tracer.startSpan(tool ? `${method} ${tool}` : method, { kind, attributes }, parent);
    const own = span.spanContext();
    return [span, withTraceContext(params, { traceparent: `00-${own.traceId}-${own.spanId}-0${own.traceFlags & 1}` })];
  }

  private end(span: Api.Span, error: string | undefined): void {
    if (error) span.setAttribute("error.type", error).setStatus({ code: this.api.SpanStatusCode.ERROR });
    span.end();
  }
}
