import { MirError, type PipelineOptions, type TargetOptions } from "@ssara/pipeline";
import { targetWordsOf } from "../arguments.js";
import { Failure, located, usageError } from "../failure.js";
import { pluginPath } from "../plugin/build.js";
import { type Proof, provesEachFunction } from "../proof-options.js";
import { prove } from "../prove.js";
import { toMir } from "./front-end.js";
import { filetypeFlag } from "./llc-flags.js";
import { isX86, type Product, type Unit } from "./source.js";
import { tablesOfTool } from "./tables.js";
import { allocateAll } from "./threads.js";
import type { Toolchain } from "./toolchain.js";

const ROUTES = ["plugin", "text"] as const;
/** With one of these options, the plugin would not prove an allocation by ssara. */
const UNVERIFIED = ["--no-proof", "--audit"];

export interface Request {
  readonly path: string;
  readonly target: TargetOptions;
  readonly effort: number | undefined;
  /** The options for those who write passes, for the plugin and for the pipeline. */
  readonly debug: { readonly words: readonly string[]; readonly settings: PipelineOptions } | undefined;
  readonly via: (typeof ROUTES)[number] | undefined;
  readonly proof: Proof;
  readonly jobs: number | undefined;
  readonly signal: AbortSignal;
}

/** Makes the code, with ssara as its allocator if it is optimized. */
export type Route = (format: Product) => Promise<Buffer>;

export function routeNamed(name: string | undefined): Request["via"] {
  const route = ROUTES.find((each) => each === name);
  if (name !== undefined && !route) throw usageError(`--via takes ${ROUTES.join(" or ")}, not '${name}'`);
  return route;
}

export function isLimited({ limits = {} }: TargetOptions): boolean {
  return Object.keys(limits).length > 0;
}

/** The route that the user chose. By default it is the plugin if that can do the job, and otherwise text. */
export async function routeFor(tools: Toolchain, unit: Unit, request: Request): Promise<Route> {
  const { via, signal } = request;
  if (via === "text") return throughText(tools, unit, request);
  if (!unit.optimizes) {
    const cause = "code at -O0 is left to LLVM's own allocator, unless --via text is given";
    if (isStrict(request)) throw new Failure(`--verify and limits cannot be honoured, since ${cause}`);
    tools.say(`note: ${cause}\n`);
    return (format) => unit.compile(format);
  }
  const beside = await tools.find(unit.compiler);
  try {
    return throughPlugin(await pluginPath({ beside, signal }), unit, request);
  } catch (error) {
    if (via === "plugin" || signal.aborted || !(error instanceof Failure)) throw error;
    tools.say(`note: compiling through MIR text, since the plugin cannot be built:\n${error.message}\n`);
    return throughText(tools, unit, request);
  }
}

/** Greedy knows nothing of the limits, so with them no function may be left to it. */
function isStrict({ proof, target }: Request): boolean {
  return proof === "demanded" || isLimited(target);
}

function throughPlugin(path: string, unit: Unit, request: Request): Route {
  const inherited = process.env.SSARA_OPTIONS?.split(" ") ?? [];
  const words = [
    ...inherited.filter((word) => request.proof !== "demanded" || !UNVERIFIED.includes(word)),
    "--host",
    isStrict(request) ? "--strict" : "",
    request.proof === "none" ? "--no-proof" : "",
    request.effort ? `--effort ${request.effort}` : "",
    ...(request.debug?.words ?? []),
    ...targetWordsOf(request.target),
  ];
  const env = { ...process.env, SSARA_OPTIONS: words.filter(Boolean).join(" ") };
  return (format) => unit.compile(format, { plugin: { path, env } });
}

async function throughText(tools: Toolchain, unit: Unit, request: Request): Promise<Route> {
  const { path, target, effort, debug, proof, jobs, signal } = request;
  if (unit.needsOneRun.length > 0)
    throw new Failure(`${unit.needsOneRun.join(" and ")} cannot be honoured through MIR text; use --via plugin`);
  const lowering = await unit.lower();
  // The text would not say that a function pushes arguments.
  const flags = [...lowering.flags, ...(isX86(unit.triple) ? ["-no-x86-call-frame-opt"] : [])];
  const mir = await toMir(tools, { ...lowering, flags }, path);
  // llc has written the machine that it was given into the module.
  const { limits, dynamicLds, scratchForWaves } = target;
  const limited = { limits, dynamicLds, scratchForWaves, tables: await tablesOfTool(tools, "llc", unit.triple) };
  const check = provesEachFunction(proof, debug?.settings);
  const allocated = await allocateAll(mir, {
    path,
    target: limited,
    effort,
    check,
    debug: debug?.settings,
    jobs,
    signal,
  }).catch((error) => {
    throw error instanceof MirError ? new Failure(located(path, 0, error.message)) : error;
  });
  if (proof === "demanded" && !check)
    prove({ path: `${path} (as MIR)`, text: mir }, { path: `${path} (allocated)`, text: allocated }, limited, true);
  // The callers were allocated without knowing what their callees clobber, so no callee may skip its saves.
  const version = await tools.versionOf("llc");
  const finish = [...flags, "-x=mir", "-start-before=greedy", "-enable-ipra=false"];
  return (format) => tools.run("llc", [...finish, filetypeFlag(format, version), "-o", "-"], { input: allocated });
}
