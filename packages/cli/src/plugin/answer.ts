import {
  allocateFunction,
  FunctionError,
  type MachineFunction,
  MirError,
  type PipelineOptions,
  statisticsOf,
  targetFor,
} from "@ssara/pipeline";
import { type CheckError, checkAllocation, inPlaceTargetOf } from "@ssara/pipeline/internal";
import { Failure } from "../failure.js";
import { readDumpedTables, tablesFor } from "../tables/load.js";
import { Encoder } from "./encoder.js";
import { weighGapsPass } from "./gaps.js";
import type { PluginOptions } from "./options.js";
import { type Message, originAt, type Received, type Reply, type Request } from "./protocol.js";
import { remarkOn } from "./remark.js";

/** One fault in an allocation often shows at many instructions. */
const MOST_FINDINGS = 5;

/** Allocates the function of a request or, in an audit, proves LLVM's allocation of it. Never throws. `debug` is what the user's own passes add. */
export async function answer(request: Request, given: PluginOptions, debug: PipelineOptions = {}): Promise<Reply> {
  let name = "a function";
  try {
    const received = request.next();
    name = received.fn.name;
    const options = optionsFor(received.fn.module?.triple ?? "", given);
    return await (options.isAudit ? audit(request, received.fn, options) : allocate(request, received, options, debug));
  } catch (error) {
    const outcome = given.isAudit ? "is not audited" : "is left to LLVM's allocator";
    const origin = error instanceof FunctionError && !given.isAudit ? originAt(error.line) : undefined;
    return { messages: [{ text: `${name} ${outcome}: ${causeOf(error, name)}`, isError: given.isStrict, origin }] };
  }
}

/** With the tables and the limits for one triple. */
function optionsFor(triple: string, options: PluginOptions): PluginOptions {
  const { target, tablesIndex } = options;
  const tables = tablesIndex ? tablesFor(readDumpedTables(tablesIndex), triple) : undefined;
  const foreign = inPlaceTargetOf(triple)?.foreignBanks ?? [];
  const limits = Object.fromEntries(Object.entries(target.limits ?? {}).filter(([bank]) => !foreign.includes(bank)));
  return { ...options, target: { ...target, tables, limits } };
}

async function allocate(
  request: Request,
  { fn, gaps }: Received,
  options: PluginOptions,
  debug: PipelineOptions,
): Promise<Reply> {
  const { target, effort, tempsFolder, reportFolder } = options;
  // For the function's code and for its report alike.
  const settings = { ...debug, target, effort, preparations: [weighGapsPass(gaps)] };
  const before = fn.clone();
  const encoder = new Encoder(fn, before);
  const keepAfter = tempsFolder && (await (await import("./temps.js")).keepTemps(tempsFolder, before));
  const messages: Message[] = [];
  const context = allocateFunction(fn, {
    ...settings,
    onWarning: ({ message, line }) => messages.push({ text: message, isError: false, origin: originAt(line) }),
  });
  const remark = request.wantsRemark ? remarkOn(statisticsOf(context)) : undefined;
  const inPlace = inPlaceTargetOf(fn.module?.triple ?? "");
  inPlace?.finish?.(fn);
  const keepsOrder = inPlace?.scheduler?.isSkippedFor(context) ?? false;
  const sections = encoder.encode();
  if (keepAfter) await keepAfter(fn);
  const [finding] = options.proves ? check(before, fn, options) : [];
  const advice = options.debug.load ? "and --check-each will name the pass" : "please report it";
  if (finding) throw new MirError(`its allocation failed the proof, ${advice}: ${finding.message}`);
  try {
    if (reportFolder) await (await import("./report.js")).writeReport(reportFolder, before, request.source, settings);
  } catch (error) {
    // A report that fails takes nothing from the allocation.
    messages.push({ text: `${fn.name} has no report: ${causeOf(error, fn.name)}`, isError: options.isStrict });
  }
  const attributes = Object.fromEntries(context.target.amendedAttributes ?? []);
  return { messages, remark, function: { attributes, keepsOrder, sections } };
}

async function audit(request: Request, before: MachineFunction, options: PluginOptions): Promise<Reply> {
  const { fn } = request.next();
  const keepAfter = options.tempsFolder && (await (await import("./temps.js")).keepTemps(options.tempsFolder, before));
  if (keepAfter) await keepAfter(fn);
  const messages = check(before, fn, options).map(({ message, line }) => ({
    text: `LLVM's allocation may be wrong ${message}`,
    isError: options.isStrict,
    origin: originAt(line),
  }));
  const proved: Reply["remark"] = [
    ["Function", fn.name],
    ["String", ": LLVM's allocation is proved right"],
  ];
  return { messages, remark: messages.length === 0 ? proved : undefined };
}

function check(before: MachineFunction, after: MachineFunction, { target, isAudit }: PluginOptions): CheckError[] {
  const settings = { isFinal: isAudit, requirePhysical: true, maxErrors: MOST_FINDINGS };
  return checkAllocation(before, after, targetFor(before, target), settings);
}

function causeOf(error: unknown, name: string): string {
  if (error instanceof MirError || error instanceof Failure) {
    const place = `in ${name}`;
    const { message } = error;
    return message.startsWith(place) ? message.slice(place.length).replace(/^: /, "").replace(/^,/, "in") : message;
  }
  return `internal error, please report it: ${process.env.SSARA_TRACE && error instanceof Error ? error.stack : error}`;
}
