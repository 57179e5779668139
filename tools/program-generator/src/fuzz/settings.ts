import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { passesNamed } from "@ssara/pipeline";
import { STATEMENT_KINDS, type StatementKind } from "../plan.js";
import { STANDARD } from "./trial.js";

export const USAGE = `Usage: npm run fuzz -- [options]

Runs generated programs through the passes and the checker. Those for random machines are also executed, before and
after. The first failure of each kind is shrunk and saved. A seed decides its program, so a run can go on at any seed.

  --programs N    How many (default 1000)
  --seed S        The first seed (default 1)
  --machines M    "amdgpu", "random", or "mixed" (default) for a random machine at every fifth seed
  --passes a,b    These passes; "${STANDARD}" (default) for a whole allocation; "each" for every list in turn
  --size N        The most statements in a program (default: mostly few, and at times some hundreds)
  --without a,b   Kinds of AMDGPU statement to leave out: ${STATEMENT_KINDS.join(", ")}
  --thorough      Verify after each pass and check the printed text, for all programs and not only some
  --whole         Save failures as they are, without shrinking them
  --llvm          Also run llc-22's verifier on each AMDGPU result
  --parser        Feed damaged files to the parser instead
  --allocate      With --parser: also allocate those that parse
  --out DIR       Where to save failures (default: ssara-fuzz in the temporary directory)`;

const MACHINES = ["mixed", "amdgpu", "random"] as const;

export interface Settings {
  readonly programs: number;
  readonly seed: number;
  readonly machines: (typeof MACHINES)[number];
  readonly passes: string;
  readonly size: number | undefined;
  readonly without: readonly StatementKind[];
  readonly thorough: boolean;
  readonly whole: boolean;
  readonly llvm: boolean;
  readonly parser: boolean;
  readonly allocate: boolean;
  readonly out: string;
}

function positive(flag: string, text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new RangeError(`--${flag} must be a positive whole number`);
  return Number(text);
}

export function readSettings(args: string[]): Settings {
  const { values } = parseArgs({
    args,
    options: {
      programs: { type: "string", default: "1000" },
      seed: { type: "string", default: "1" },
      machines: { type: "string", default: "mixed" },
      passes: { type: "string", default: STANDARD },
      size: { type: "string" },
      without: { type: "string" },
      thorough: { type: "boolean", default: false },
      whole: { type: "boolean", default: false },
      llvm: { type: "boolean", default: false },
      parser: { type: "boolean", default: false },
      allocate: { type: "boolean", default: false },
      out: { type: "string", default: join(tmpdir(), "ssara-fuzz") },
    },
  });
  const machines = MACHINES.find((name) => name === values.machines);
  if (!machines) throw new RangeError(`--machines must be one of ${MACHINES.join(", ")}`);
  const without = (values.without?.split(",") ?? []) as StatementKind[];
  for (const kind of without)
    if (!STATEMENT_KINDS.includes(kind)) throw new RangeError(`there is no statement "${kind}"`);
  if (values.passes !== STANDARD && values.passes !== "each") passesNamed(values.passes.split(","));
  return {
    ...values,
    programs: positive("programs", values.programs),
    seed: positive("seed", values.seed),
    size: values.size === undefined ? undefined : positive("size", values.size),
    machines,
    without,
  };
}
