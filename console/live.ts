import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../src/core/errors.js";
import { events, get } from "./api.js";

export interface Live<T> {
  /** The last good answer. It stays through a failure, so that a restart does not blank the page. */
  readonly data?: T;
  readonly error?: string;
}

const HIDDEN_MS = 30_000;
/** A read that `scans` the record rests this many times as long as it took, so that an open tab does not slow calls. */
const REST = 20;

/** Reads a path again every `everyMs`, after each act, and when the tab comes back. Polling suits any proxy and replica. */
export function useLive<T>(path: string, everyMs: number, { scans = false } = {}): Live<T> {
  const [state, setState] = useState<Live<T> & { path?: string }>({});
  useEffect(() => {
    let timer: number | undefined;
    let latest = 0;
    const load = async (): Promise<void> => {
      clearTimeout(timer);
      const turn = ++latest;
      const began = performance.now();
      const next: Live<T> = await get<T>(path).then(
        (data) => ({ data }),
        (error) => ({ error: messageOf(error) }),
      );
      if (turn !== latest) return;
      setState((last) => ({ data: last.path === path ? last.data : undefined, ...next, path }));
      const restMs = scans ? REST * (performance.now() - began) : 0;
      timer = window.setTimeout(load, Math.max(everyMs, restMs, document.hidden ? HIDDEN_MS : 0));
    };
    void load();
    events.addEventListener("changed", load);
    document.addEventListener("visibilitychange", load);
    return () => {
      latest++;
      clearTimeout(timer);
      events.removeEventListener("changed", load);
      document.removeEventListener("visibilitychange", load);
    };
  }, [path, everyMs, scans]);
  return state.path === path ? state : {};
}

export interface Act {
  readonly busy: boolean;
  readonly error?: string;
  run(work: () => Promise<unknown>): Promise<void>;
}

/** The state of something that a button does. */
export function useAct(): Act {
  const [state, setState] = useState<Omit<Act, "run">>({ busy: false });
  const run = async (work: () => Promise<unknown>): Promise<void> => {
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: messageOf(error) });
    }
  };
  return { ...state, run };
}
