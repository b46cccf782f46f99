import { statSync } from "node:fs";

const LOOK_EVERY_MS = 100;

/**
 * Calls `saved` once a file has changed and then stood still for one look, so never for a half-written one. Returns the
 * way to stop. It polls, since events miss a rename over the file, a link that is pointed elsewhere and network drives.
 */
export function watchFile(file: string, saved: () => void): () => void {
  let seen = look(file);
  // What changed since this process began may have changed after it was read.
  let reported = seen.changedMs < performance.timeOrigin ? seen.stamp : undefined;
  const timer = setInterval(() => {
    const earlier = seen;
    seen = look(file);
    if (seen.stamp !== earlier.stamp || seen.stamp === reported) return;
    reported = seen.stamp;
    saved();
  }, LOOK_EVERY_MS);
  timer.unref();
  return () => clearInterval(timer);
}

function look(file: string): { readonly stamp: string; readonly changedMs: number } {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) return { stamp: "absent", changedMs: Number.POSITIVE_INFINITY };
    return { stamp: `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`, changedMs: stats.ctimeMs };
  } catch {
    return { stamp: "unreadable", changedMs: Number.POSITIVE_INFINITY };
  }
}
