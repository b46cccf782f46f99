import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../src/core/errors.js";
import { events, get } from "./api.js";

export interface Live<T> {
  /** The last good answer. It stays through a failure, so that a restart does not blank the page. */
  readonly data?: T;
  readonly error?: string;
}

const HIDDEN_MS = 30_000;

/** Reads a path again every `everyMs`, after each act, and when the tab comes back. Polling suits any proxy and replica. */
export function useLive<T>(path: string, everyMs: number): Live<T> {
  const [state, setState] = useState<Live<T> & { path?: string }>({});
  useEffect(() => {
    let timer: number | undefined;
    let latest = 0;
    const load = async (): Promise<void> => {
      clearTimeout(timer);
      const turn = ++latest;
      const next: Live<T> = await get<T>(path).then(
        (data) => ({ data }),
        (error) => ({ error: messageOf(error) }),
      );
      if (turn !== latest) return;
      setState((last) => ({ data: last.path === path ? last.data : undefined, ...next, path }));
      timer = window.setTimeout(load, document.hidden ? Math.max(everyMs, HIDDEN_MS) : everyMs);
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
  }, [path, everyMs]);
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
