import { ConfigError } from "../../core/errors.js";
import { fitTools } from "../../providers/fit.js";
import type { Limits } from "../../providers/format.js";
import { resolveCases } from "../suite/resolve.js";
import type { Suite } from "../suite/suite.js";
import type { Runnable } from "../trial.js";
import { suiteRunnable } from "./play.js";
import { listedTools, type Stage, withScratchGateway } from "./scratch-gateway.js";
import { StandIns } from "./stand-ins.js";

export interface Prepared {
  readonly cases: readonly Runnable[];
  /** All that decides what is asked and how it is judged. */
  readonly identity: unknown;
}

const START_WAIT_MS = 60_000;

/** Checks a suite against the live catalog and the provider's limits. No model and no tool is called. */
export function prepareSuite(suite: Suite, stage: Stage, limits: Limits): Promise<Prepared> {
  return withScratchGateway(stage, new StandIns({ stubs: [], plant: [], run: [] }), async (gateway) => {
    await gateway.reachServers(START_WAIT_MS);
    const scenes = await resolveCases(suite, gateway);
    for (const user of new Map(scenes.map((scene) => [scene.user.id, scene.user])).values()) {
      const [first, ...more] = fitTools(await listedTools(gateway, user), limits).leftOut;
      if (!first) continue;
      const place = stage.settings.locate([
        "tools",
        gateway.allTools().find(({ name }) => name === first.name)?.id ?? "",
      ]);
      throw new ConfigError(
        `${place}: ${first.name}${more.length > 0 ? ` and ${more.length} more` : ""} cannot be offered to ${user.id}'s model. ${first.reason.replace("Choose some with `only`", "Hide some")}`,
      );
    }
    const definitions = gateway.allTools().map(({ digest }) => digest);
    return {
      cases: scenes.map((scene) => suiteRunnable(scene, stage, suite.max_steps)),
      identity: [scenes, suite.max_steps, stage.settings.digest, definitions.sort()],
    };
  });
}
