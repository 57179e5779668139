import { json } from "node:stream/consumers";
import { parseArguments } from "../arguments.js";
import { Failure } from "../failure.js";
import { standardOutput } from "../files.js";
import { installed, ownVersion } from "../installation.js";
import { interruptible } from "../interrupts.js";
import { noteHandOver } from "../launcher/note.js";
import { asFailure, findBackEnd } from "../launcher/route.js";
import { takeSettings } from "../launcher/settings.js";
import { reportOnKernel } from "../report/triton.js";
import { assemblyOf, type Kernel } from "../triton/kernel.js";

/** What the Python module asks: with a kernel for its assembly, and without one for the key of Triton's cache. */
interface Request {
  /** The Triton that asks, with its version. */
  readonly asker: string;
  readonly kernel?: Kernel;
}

interface Reply {
  readonly isStrict: boolean;
  readonly key?: string;
  readonly assembly?: string;
  /** What LLVM and the plugin said. */
  readonly messages?: string;
  /** Why ssara cannot do it. */
  readonly obstacle?: string;
}

export async function run(args: readonly string[]): Promise<void> {
  if (args[0] === "--answer") standardOutput().write(JSON.stringify(await answer(args.slice(1))));
  else {
    parseArguments(args, {}, []);
    standardOutput().write(`${installed("../python")}\n`);
  }
}

async function answer(args: readonly string[]): Promise<Reply> {
  const settings = await takeSettings(args);
  const { asker, kernel } = (await json(process.stdin)) as Request;
  const reply = await interruptible(async (signal) => {
    // The plugin has no IR to compile again for a report, and one name for all of a kernel's variants.
    const words = settings.words.filter((word) => !word.startsWith("--report="));
    const backEnd = await findBackEnd("llc", { ...settings, words }, signal);
    // The plugin's path changes with ssara's code, with its options and with LLVM.
    if (!kernel) return { key: ["ssara", ownVersion(), backEnd.plugin, ...settings.words].join(" ") };
    await noteHandOver(asker, backEnd);
    const compiled = await assemblyOf(kernel, backEnd, signal);
    return { ...compiled, messages: compiled.messages + (await reportOnKernel(kernel, settings, backEnd, signal)) };
  }).catch(asFailure);
  return { isStrict: settings.isStrict, ...(reply instanceof Failure ? { obstacle: reply.message } : reply) };
}
