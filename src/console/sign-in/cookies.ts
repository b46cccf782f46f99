import { publicAddress } from "../address.js";
import type { Exchange } from "../exchange.js";

/** A cookie that scripts cannot read. */
export class Cookie {
  constructor(
    private readonly stem: string,
    private readonly sameSite: "Strict" | "Lax",
  ) {}

  read(exchange: Exchange): string | undefined {
    const start = `${this.name(exchange)}=`;
    const pairs = exchange.request.headers.cookie?.split(/;\s*/);
    return pairs?.find((pair) => pair.startsWith(start))?.slice(start.length);
  }

  set(exchange: Exchange, value: string, lifeMs: number): void {
    const terms = `Path=/; HttpOnly; SameSite=${this.sameSite}; Max-Age=${Math.floor(lifeMs / 1000)}`;
    const secure = isSecure(exchange) ? "; Secure" : "";
    exchange.response.appendHeader("set-cookie", `${this.name(exchange)}=${value}; ${terms}${secure}`);
  }

  clear(exchange: Exchange): void {
    this.set(exchange, "", 0);
  }

  /** Browsers share a host's cookies among its ports, where two gateways would sign each other out. */
  private name(exchange: Exchange): string {
    if (isSecure(exchange)) return `__Host-${this.stem}`;
    return `${this.stem}${/:(\d+)$/.exec(exchange.request.headers.host ?? "")?.[0].replace(":", "_") ?? ""}`;
  }
}

function isSecure({ gateway }: Exchange): boolean {
  return publicAddress(gateway.settings)?.startsWith("https:") ?? false;
}
