import { measureEach, type Outcome } from "../results.js";
import type { Settings } from "../settings.js";
import { Builder, FLAG_SETS } from "../x86/builder.js";
import { PROGRAMS, TEST_PROGRAMS } from "../x86/programs.js";

const TRIALS = ["run", "audit"] as const;

/** A build that passed: ssara's was proved and printed what clang's own does, or Greedy's was proved. */
export interface BuildRow {
  readonly program: string;
  readonly flags: string;
  readonly trial: (typeof TRIALS)[number];
}

/** The cases have names such as `sqlite -O2 -g audit`. */
export function measureBuilds({ cache, only }: Settings): Promise<Outcome<BuildRow>> {
  const cases = FLAG_SETS.flatMap((flags) =>
    [...TEST_PROGRAMS, ...PROGRAMS].map((program) => ({
      name: `${program.name} ${flags.join(" ")}`,
      program,
      flags,
    })),
  ).flatMap((each) => TRIALS.map((trial) => ({ ...each, trial, name: `${each.name} ${trial}` })));
  const chosen = cases.filter(({ name }) => only?.test(name) ?? true);
  const measure = async ({ program, flags, trial }: (typeof cases)[number]): Promise<BuildRow> => {
    const builder = new Builder(cache, flags);
    await (trial === "run" ? builder.buildBoth(program) : builder.objectsOf(program, "audit"));
    return { program: program.name, flags: flags.join(" "), trial };
  };
  return measureEach(chosen, 1, measure, () => "passed");
}
