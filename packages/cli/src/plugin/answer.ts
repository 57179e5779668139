import {
  allocateFunction,
  checkModule,
  FunctionError,
  MirError,
  type MirModule,
  type PipelineOptions,
  statisticsOf,
} from "@ssara/pipeline";
import { inPlaceTargetOf } from "@ssara/pipeline/internal";
import { Failure } from "../failure.js";
import { readDumpedTables, tablesFor } from "../tables/load.js";
import { Encoder } from "./encoder.js";
import { weighGapsPass } from "./gaps.js";
import type { PluginOptions } from "./options.js";
import type { Message, Reply, Request } from "./protocol.js";
import { readReceived } from "./received.js";
import { remarkOn } from "./remark.js";

/** One fault in an allocation often shows at many instructions. */
const MOST_FINDINGS = 5;

/** Allocates the function of a request or, in an audit, proves LLVM's allocation of it. Never throws. `debug` is what the user's own passes add. */
export async function answer(request: Request, given: PluginOptions, debug: PipelineOptions = {}): Promise<Reply> {
  const keep = async (stage: "before" | "after", module: MirModule): Promise<void> => {
    if (given.tempsFolder)
      await (await import("./temps.js")).saveTemp(given.tempsFolder, request.before, stage, module);
  };
  let name = "a function";
  let encoder: Encoder | undefined;
  try {
    const module = readReceived(request.after ?? request.before, request.masks);
    name = module.functions[0].name;
    const options = optionsFor(module.triple ?? "", given);
    // For the function's code and for its report alike.
    const { target, effort } = options;
    const settings = { ...debug, target, effort, preparations: [weighGapsPass(request.gaps)] };
    if (options.tempsFolder) await keep("before", readReceived(request.before, request.masks));
    if (request.after !== undefined) {
      await keep("after", module);
      return audit(request, module, options);
    }
    encoder = new Encoder(module.functions[0], request.masks);
    const reply = allocate(module, encoder, settings);
    await keep("after", module);
    const [finding] = options.proves ? check(request, module, options) : [];
    const advice = options.debug.load ? "and --check-each will name the pass" : "please report it";
    if (finding) throw new MirError(`its allocation failed the proof, ${advice}: ${finding.message}`);
    return { ...reply, messages: [...reply.messages, ...(await report(request, name, options, settings))] };
  } catch (error) {
    const outcome = request.after === undefined ? "is left to LLVM's allocator" : "is not audited";
    const origin = error instanceof FunctionError ? encoder?.originAt(error.line) : undefined;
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

/** A report that fails takes nothing from the allocation. */
async function report(
  request: Request,
  name: string,
  options: PluginOptions,
  settings: PipelineOptions,
): Promise<Message[]> {
  if (!options.reportFolder) return [];
  try {
    await (await import("./report.js")).writeReport(options.reportFolder, request, {
      ...settings,
      beforePass: undefined,
      onPass: undefined,
    });
    return [];
  } catch (error) {
    return [{ text: `${name} has no report: ${causeOf(error, name)}`, isError: options.isStrict }];
  }
}

function allocate(module: MirModule, encoder: Encoder, settings: PipelineOptions): Reply {
  const messages: Message[] = [];
  const context = allocateFunction(module.functions[0], {
    ...settings,
    onWarning: ({ message, line }) => messages.push({ text: message, isError: false, origin: encoder.originAt(line) }),
  });
  const attributes = Object.fromEntries(context.target.amendedAttributes ?? []);
  return { messages, remark: remarkOn(statisticsOf(context)), function: { ...encoder.encode(), attributes } };
}

function audit(request: Request, allocated: MirModule, options: PluginOptions): Reply {
  const [fn] = allocated.functions;
  const encoder = new Encoder(fn, {});
  const messages = check(request, allocated, options).map(({ message, line }) => ({
    text: `LLVM's allocation may be wrong ${message}`,
    isError: options.isStrict,
    origin: encoder.originAt(line),
  }));
  const proved: Reply["remark"] = [
    ["Function", fn.name],
    ["String", ": LLVM's allocation is proved right"],
  ];
  return { messages, remark: messages.length === 0 ? proved : undefined };
}

function check(request: Request, allocated: MirModule, { target }: PluginOptions): ReturnType<typeof checkModule> {
  const before = readReceived(request.before, request.masks);
  const isFinal = request.after !== undefined;
  return checkModule(before, allocated, { target, isFinal, requirePhysical: true, maxErrors: MOST_FINDINGS });
}

function causeOf(error: unknown, name: string): string {
  if (error instanceof MirError || error instanceof Failure) {
    const place = `in ${name}`;
    const { message } = error;
    return message.startsWith(place) ? message.slice(place.length).replace(/^: /, "").replace(/^,/, "in") : message;
  }
  return `internal error, please report it: ${process.env.SSARA_TRACE && error instanceof Error ? error.stack : error}`;
}
