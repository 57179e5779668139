import { type ParseArgsConfig, parseArgs } from "node:util";
import { MAX_EFFORT, type TargetOptions } from "@ssara/pipeline";
import { usageError } from "./failure.js";

type Options = NonNullable<ParseArgsConfig["options"]>;
type Parsed<Chosen extends Options> = ReturnType<typeof parseArgs<{ options: Chosen; allowPositionals: true }>>;

export const LAUNCH_OPTIONS = {
  "dynamic-lds": { type: "string", multiple: true },
  "no-scratch-for-waves": { type: "boolean" },
} as const;

export const TARGET_OPTIONS = {
  mtriple: { type: "string" },
  mcpu: { type: "string" },
  mattr: { type: "string" },
  vgprs: { type: "string" },
  sgprs: { type: "string" },
  limit: { type: "string", multiple: true },
  ...LAUNCH_OPTIONS,
} as const;

export const OUTPUT_OPTION = { output: { type: "string", short: "o" } } as const;

export const EFFORT_OPTION = { effort: { type: "string" } } as const;

/** @param inputs The names of the positional arguments, which are all required. */
export function parseArguments<const Chosen extends Options>(
  args: readonly string[],
  options: Chosen,
  inputs: readonly string[],
): Parsed<Chosen> {
  // llc's own spelling has one dash, and people paste it.
  const spelled = args.map((arg, at) => {
    const dashed = arg.replace(/^-(?=(m(triple|cpu|attr)|print-(before|after))\b)/, "--");
    const [, option, all] = /^(--print-(?:before|after))(-all)?$/.exec(dashed) ?? [];
    // The list of passes is optional, and no pass is named like an option or a file.
    return option && (all || /^-|[./]/.test(args[at + 1] ?? "-")) ? `${option}=all` : dashed;
  });
  let parsed: Parsed<Chosen>;
  try {
    parsed = parseArgs({ args: spelled, options, allowPositionals: true });
  } catch (error) {
    throw usageError((error as Error).message.replace(/\. To specify a positional.*/s, ""));
  }
  const { positionals } = parsed;
  if (positionals.length < inputs.length) throw usageError(`${inputs[positionals.length]} is missing`);
  if (positionals.length > inputs.length) throw usageError(`unexpected argument '${positionals[inputs.length]}'`);
  return parsed;
}

export function required(value: string | undefined, option: string): string {
  if (!value) throw usageError(`${option} is missing`);
  return value;
}

export function effortOf({ effort }: { readonly effort?: string }): number | undefined {
  if (effort === undefined) return undefined;
  if (!/^[1-9]$/.test(effort) || Number(effort) > MAX_EFFORT)
    throw usageError(`--effort takes a number from 1 to ${MAX_EFFORT}, not '${effort}'`);
  return Number(effort);
}

export function targetOptionsOf(values: Parsed<typeof TARGET_OPTIONS>["values"]): TargetOptions {
  const limits: Record<string, number> = {};
  const setLimit = (bank: string, count: string | undefined, option: string): void => {
    if (!/^\d+$/.test(count ?? "")) throw usageError(`${option} takes a number of registers, not '${count ?? ""}'`);
    limits[bank] = Number(count);
  };
  for (const [bank, count] of (values.limit ?? []).map((limit) => limit.split("=")))
    setLimit(bank, count, `--limit ${bank}=N`);
  if (values.vgprs !== undefined) setLimit("vgpr", values.vgprs, "--vgprs");
  if (values.sgprs !== undefined) setLimit("sgpr", values.sgprs, "--sgprs");
  const [cpu, ...settings] = values.mcpu?.split(":") ?? [];
  const features = [...settings.map(featureOf), ...(values.mattr ? [values.mattr] : [])].join() || undefined;
  const dynamicLds = values["dynamic-lds"] && Object.fromEntries(values["dynamic-lds"].map(launchOf));
  const scratchForWaves = values["no-scratch-for-waves"] ? false : undefined;
  return { triple: values.mtriple, cpu, features, limits, dynamicLds, scratchForWaves };
}

/** The words that give a plugin these options. The machine is the compiler's to tell. */
export function targetWordsOf({ limits = {}, dynamicLds = {}, scratchForWaves }: TargetOptions): string[] {
  return [
    ...Object.entries(limits).map(([bank, count]) => `--limit=${bank}=${count}`),
    ...Object.entries(dynamicLds).map(([kernel, bytes]) => `--dynamic-lds=${kernel}=${bytes}`),
    ...(scratchForWaves === false ? ["--no-scratch-for-waves"] : []),
  ];
}

function launchOf(setting: string): [kernel: string, bytes: number] {
  const [, kernel = "*", bytes] = /^(?:([^\s"'\\]+)=)?(\d+)$/.exec(setting) ?? [];
  if (!bytes) throw usageError(`--dynamic-lds takes BYTES or KERNEL=BYTES, not '${setting}'`);
  return [kernel, Number(bytes)];
}

/** A target ID, such as `gfx942:sramecc+:xnack-`, has each sign after its feature. */
function featureOf(setting: string): string {
  if (!/^(sramecc|xnack)[+-]$/.test(setting))
    throw usageError(`a target ID takes sramecc and xnack, each followed by + or -, not '${setting}'`);
  return setting.slice(-1) + setting.slice(0, -1);
}
