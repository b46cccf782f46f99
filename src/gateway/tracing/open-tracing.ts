import type * as Api from "@opentelemetry/api";
import { messageOf } from "../../core/errors.js";
import type { Log } from "../../core/log.js";
import { requireOptional } from "../../core/optional.js";
import { VERSION } from "../../core/version.js";
import { Tracing } from "./tracing.js";

const PACKAGES =
  "@opentelemetry/api @opentelemetry/resources @opentelemetry/sdk-trace-base @opentelemetry/exporter-trace-otlp-http";
const load = <T>(name: string): T => requireOptional<T>(name, "Trace export", PACKAGES);

/** Spans go to the program's own provider if it has registered one, or else to the OTLP endpoint in the environment. */
export function openTracing(log: Log): Tracing | undefined {
  const { OTEL_EXPORTER_OTLP_ENDPOINT, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT, OTEL_SDK_DISABLED, OTEL_SERVICE_NAME } =
    process.env;
  const registered = (globalThis as Record<symbol, { trace?: unknown }>)[Symbol.for("opentelemetry.js.api.1")]?.trace;
  const exports = (OTEL_EXPORTER_OTLP_ENDPOINT || OTEL_EXPORTER_OTLP_TRACES_ENDPOINT) && OTEL_SDK_DISABLED !== "true";
  if (!registered && !exports) return undefined;
  try {
    const api = load<typeof Api>("@opentelemetry/api");
    if (registered) return new Tracing(api, api.trace.getTracer("toolcard", VERSION), async () => {});
    const { BasicTracerProvider, BatchSpanProcessor } = load<typeof import("@opentelemetry/sdk-trace-base")>(
      "@opentelemetry/sdk-trace-base",
    );
    const { OTLPTraceExporter } = load<typeof import("@opentelemetry/exporter-trace-otlp-http")>(
      "@opentelemetry/exporter-trace-otlp-http",
    );
    const { resourceFromAttributes } = load<typeof import("@opentelemetry/resources")>("@opentelemetry/resources");
    const provider = new BasicTracerProvider({
      resource: resourceFromAttributes({ "service.name": OTEL_SERVICE_NAME || "toolcard", "service.version": VERSION }),
      spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
    });
    const flush = (): Promise<void> =>
      provider.shutdown().catch((error) => log.warn(`The last spans were not exported: ${messageOf(error)}`));
    return new Tracing(api, provider.getTracer("toolcard", VERSION), flush);
  } catch (error) {
    // These variables are often set for a whole machine, and must not keep a gateway from starting.
    log.warn(messageOf(error));
    return undefined;
  }
}
