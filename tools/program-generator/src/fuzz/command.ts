import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { passesNamed } from "@ssara/pipeline";
import { generatePlan, type Plan, STATEMENT_KINDS, type StatementKind } from "../plan.js";
import { renderPlan } from "../program.js";
import { shrinkPlan } from "../shrink.js";
import { Findings, kindOf } from "./findings.js";
import { faultInReading, mutatedFile } from "./mutate.js";
import { faultIn, PASS_LISTS, STANDARD } from "./trial.js";
import { Watchdog } from "./watchdog.js";

const USAGE = `Usage: pnpm fuzz [options]

Runs generated programs through the passes and the checker. The first failure of each kind is shrunk and saved.

  --programs N    How many (default 1000)
  --seed S        The first seed (default 1)
  --passes a,b    These passes; "${STANDARD}" (default) for a whole allocation; "each" for every list in turn
  --size N        The most statements in a program (default 60)
  --without a,b   Kinds of statement to leave out: ${STATEMENT_KINDS.join(", ")}
  --llvm          Also run llc-22's verifier on each result
  --parser        Feed damaged files to the parser instead
  --allocate      With --parser: also allocate those that parse
  --out DIR       Where to save failures (default: ssara-fuzz in the temporary directory)`;

interface Settings {
  readonly programs: number;
  readonly seed: number;
  readonly passes: string;
  readonly size: number;
  readonly without: readonly StatementKind[];
  readonly llvm: boolean;
  readonly parser: boolean;
  readonly allocate: boolean;
  readonly out: string;
}

function readSettings(): Settings {
  const { values } = parseArgs({
    options: {
      programs: { type: "string", default: "1000" },
      seed: { type: "string", default: "1" },
      passes: { type: "string", default: STANDARD },
      size: { type: "string", default: "60" },
      without: { type: "string" },
      llvm: { type: "boolean", default: false },
      parser: { type: "boolean", default: false },
      allocate: { type: "boolean", default: false },
      out: { type: "string", default: join(tmpdir(), "ssara-fuzz") },
    },
  });
  const [programs, seed, size] = (["programs", "seed", "size"] as const).map((key) => {
    if (!/^[1-9]\d*$/.test(values[key])) throw new RangeError(`--${key} must be a positive whole number`);
    return Number(values[key]);
  });
  const without = (values.without?.split(",") ?? []) as StatementKind[];
  for (const kind of without)
    if (!STATEMENT_KINDS.includes(kind)) throw new RangeError(`there is no statement "${kind}"`);
  if (values.passes !== STANDARD && values.passes !== "each") passesNamed(values.passes.split(","));
  return { ...values, programs, seed, size, without };
}

function tryProgram(seed: number, settings: Settings, findings: Findings, watchdog: Watchdog): void {
  const passes = settings.passes === "each" ? PASS_LISTS[seed % PASS_LISTS.length] : settings.passes;
  const attempt = (plan: Plan, withLlvm: boolean): string =>
    watchdog.run(() => faultIn(renderPlan(plan), passes, withLlvm)) ?? "";
  const plan = generatePlan(seed, settings);
  const fault = attempt(plan, settings.llvm);
  if (!fault || !findings.note(fault)) return;
  const withLlvm = fault.startsWith("llc");
  // Each step of shrinking a hang would wait for the time limit.
  const isHang = fault.startsWith("hung");
  const smallest = isHang ? plan : shrinkPlan(plan, (each) => kindOf(attempt(each, withLlvm)) === kindOf(fault));
  const { text, options } = renderPlan(smallest);
  const limits = Object.entries(options.limits ?? {}).map(([bank, limit]) => ` --${bank}s ${limit}`);
  const command = passes === STANDARD ? "alloc" : `run --passes ${passes}`;
  findings.save(
    `program-${seed}`,
    text,
    `ssara ${command}${limits.join("")}\n${isHang ? fault : attempt(smallest, withLlvm)}`,
  );
}

function tryDamagedFile(seed: number, settings: Settings, findings: Findings, watchdog: Watchdog): void {
  const text = mutatedFile(seed);
  const fault = watchdog.run(() => faultInReading(text, settings.allocate));
  if (fault && findings.note(fault)) findings.save(`damaged-${seed}`, text, fault);
}

function main(): number {
  let settings: Settings;
  try {
    settings = readSettings();
  } catch (error) {
    console.error(`${(error as Error).message}\n\n${USAGE}`);
    return 2;
  }
  const { seed, programs, parser, out } = settings;
  const findings = new Findings(out);
  const watchdog = new Watchdog();
  const start = performance.now();
  for (let done = 0; done < programs; done++)
    (parser ? tryDamagedFile : tryProgram)(seed + done, settings, findings, watchdog);
  return findings.summarize(`${programs} ${parser ? "damaged files" : "programs"}`, (performance.now() - start) / 1000);
}

process.exitCode = main();
