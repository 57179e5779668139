// An AMDGPU kernel's attributes and limits, as its author writes them.
import type { MachineFunction } from "@ssara/mir-ir";
import type { BudgetReport, FunctionReport } from "@ssara/report";

export const WAVES = "amdgpu-waves-per-eu";
export const GROUP_SIZE = "amdgpu-flat-work-group-size";
/** The attributes that a request for waves takes the place of. */
export const BUDGET_ATTRIBUTES = [WAVES, "amdgpu-num-vgpr", "amdgpu-num-sgpr"];

/** The parts of a reason about what no author writes: Triton's request for no waves, and what LLVM infers of AGPRs. */
const UNWRITTEN = /; "amdgpu-waves-per-eu"="0, 0" is ignored[^;]*|, as (no )?"amdgpu-agpr-alloc"[^;]*/g;

type Language = NonNullable<FunctionReport["language"]>;
export type Wording = Pick<BudgetReport, "attribute" | "replaces" | "drops" | "condition">;

/** A call of a macro or an attribute in a declaration. */
interface Written {
  readonly text: string;
  readonly args: readonly string[];
}

export class Spelling {
  readonly language: Language;
  private readonly attributes: ReadonlyMap<string, string>;
  private readonly declaration: string;
  /** HIP's macro for the size of a work-group and, with a second argument, the waves. The first such attribute wins. */
  private readonly bounds: Written | undefined;
  private readonly options: ReadonlyMap<string, string>;

  constructor(fn: MachineFunction, report: FunctionReport, limits: Readonly<Record<string, number>> = {}) {
    this.attributes = fn.module?.irFunction(fn.name)?.attributes ?? new Map();
    this.declaration = report.declaration ?? "";
    this.language = languageOf(report, this.attributes, fn.module?.ir ?? "");
    this.bounds = this.written("__launch_bounds__");
    const optionFor = (bank: string): string =>
      /^[sv]gpr$/.test(bank) ? `--${bank}s ${limits[bank]}` : `--limit ${bank}=${limits[bank]}`;
    this.options = new Map(report.banks.flatMap(({ name }) => (name in limits ? [[name, optionFor(name)]] : [])));
  }

  get isLimited(): boolean {
    return this.options.size > 0;
  }

  /** Triton writes 0 for no request. */
  get isHinted(): boolean {
    return BUDGET_ATTRIBUTES.some((key) => Number.parseInt(this.attributes.get(key) ?? "", 10) > 0);
  }

  /** Whether the size of a work-group is HIP's default, which few launches use. */
  get hasDefaultGroup(): boolean {
    const isStated = this.bounds ?? this.written("amdgpu_flat_work_group_size");
    return this.language === "hip" && !isStated && this.attributes.get(GROUP_SIZE) === "1,1024";
  }

  /** What the front end makes of a request for so many waves, or with 0 for none. Triton's is always exact. */
  valueFor(waves: number, isExact = false): string | undefined {
    if (this.language === "triton") return `${waves}, ${waves}`;
    return waves === 0 ? undefined : isExact ? `${waves},${waves}` : `${waves}`;
  }

  /** Without the limits of the command line, and with the source as it is. */
  get unlimited(): Wording {
    return { attribute: "", replaces: [], drops: [...this.options.values()] };
  }

  /**
   * @param waves 0 for no request.
   * @param isExact Whether they are also the most that are wanted.
   */
  forWaves(waves: number, isExact = false): Wording {
    const { language, bounds } = this;
    const replaces = [...new Set(BUDGET_ATTRIBUTES.flatMap((key) => this.presentOf(key) ?? []))];
    const wording = (attribute: string, ...more: string[]): Wording => ({
      ...this.unlimited,
      attribute,
      replaces: [...new Set([...more, ...replaces])],
    });
    if (language === "triton") return wording(`waves_per_eu=${waves}`);
    const bare = `amdgpu_waves_per_eu(${waves}${isExact ? `, ${waves}` : ""})`;
    if (bounds) {
      // A second such attribute would be ignored, or win over the new one.
      const shadowed = this.written("amdgpu_waves_per_eu")?.text ?? [];
      const macro = `__launch_bounds__(${bounds.args[0]}${waves > 0 && !isExact ? `, ${waves}` : ""})`;
      return wording(isExact ? `__attribute__((${bare})) ${macro}` : macro, ...[bounds.text, shadowed].flat());
    }
    if (waves === 0) return wording("");
    if (language === "ir") return wording(`"${WAVES}"="${this.valueFor(waves, isExact)}"`);
    return wording(replaces.some((old) => old.startsWith("amdgpu_")) ? bare : `__attribute__((${bare}))`);
  }

  forGroup(threads: number): Wording {
    const condition = `it is launched with at most ${threads} threads`;
    return { ...this.forWaves(0), attribute: `__launch_bounds__(${threads})`, condition };
  }

  /** The report with its reasons in the author's terms. */
  respell(report: FunctionReport): FunctionReport {
    const plain = (reason: string, bank?: string): string =>
      (this.language === "ir" ? reason : reason.replace(UNWRITTEN, ""))
        .replace(
          /the requested limit( of \d+)?/,
          (whole) => this.options.get(bank ?? "") ?? ([...this.options.values()].join(" and ") || whole),
        )
        .replace(/"(amdgpu-[\w-]+)"="[^"]*"/g, (whole, key: string) => this.seenOf(key) ?? whole);
    const within = <Bound extends { reason: string }>(bound: Bound): Bound => ({
      ...bound,
      reason: plain(bound.reason),
    });
    const { launch } = report;
    return {
      ...report,
      language: this.language,
      banks: report.banks.map((bank) => ({ ...bank, reason: plain(bank.reason, bank.name) })),
      launch: launch && {
        ...launch,
        howToState: launch.dynamicLds === "unknown" ? this.howToStateLds() : undefined,
        ...{ bound: within(launch.bound), floor: within(launch.floor), ceiling: within(launch.ceiling) },
      },
    };
  }

  private howToStateLds(): string {
    const option = "--dynamic-lds BYTES";
    if (this.language === "triton") return `give ${option}, with the compiled kernel's metadata.shared`;
    const attribute =
      this.language === "ir" ? '"ssara-dynamic-lds"="BYTES"' : '__attribute__((annotate("ssara-dynamic-lds", BYTES)))';
    return `write ${attribute} on the kernel, or give ${option}`;
  }

  /** What sets an attribute now, if anything does. */
  private presentOf(key: string): string | undefined {
    const value = this.attributes.get(key);
    if (value === undefined || !(Number.parseInt(value, 10) > 0)) return undefined;
    const quoted = `"${key}"="${value}"`;
    if (this.language === "ir") return quoted;
    const macro = this.language === "hip" && key === WAVES ? ", such as a second argument of __launch_bounds__" : "";
    return this.seenOf(key) ?? `whatever now sets ${quoted}${macro}`;
  }

  /** The words of the source that set an attribute, if they are to be seen. */
  private seenOf(key: string): string | undefined {
    if (this.language === "triton") {
      if (key === GROUP_SIZE) return "from num_warps";
      return key === WAVES ? `waves_per_eu=${Number.parseInt(this.attributes.get(key) ?? "0", 10)}` : undefined;
    }
    if (key === GROUP_SIZE && this.hasDefaultGroup) return "the default, without __launch_bounds__";
    const isBounds = key === GROUP_SIZE || (key === WAVES && this.bounds?.args.length === 2);
    const sized = key === GROUP_SIZE ? this.written("reqd_work_group_size") : undefined;
    return ((isBounds && this.bounds) || this.written(key.replaceAll("-", "_")) || sized)?.text;
  }

  private written(name: string): Written | undefined {
    const { declaration } = this;
    const match = new RegExp(`\\b${name} ?\\(`).exec(declaration);
    if (!match) return undefined;
    const args = [""];
    for (let at = match.index + match[0].length, depth = 0; at < declaration.length; at++) {
      const character = declaration[at];
      depth += Number(character === "(") - Number(character === ")");
      if (depth < 0) return { text: declaration.slice(match.index, at + 1), args: args.map((arg) => arg.trim()) };
      if (character === "," && depth === 0) args.push("");
      else args[args.length - 1] += character;
    }
    return undefined;
  }
}

function languageOf(
  { banks, unit, declaration }: FunctionReport,
  attributes: ReadonlyMap<string, string>,
  ir: string,
): Language {
  const { source, calledFrom = source } = banks[0]?.peakAt ?? {};
  const file = calledFrom?.replace(/(:\d+)+$/, "") ?? unit ?? "";
  // Only Triton writes a blank in this attribute, and gives its LDS this name.
  if (file.endsWith(".py") || attributes.get(WAVES)?.includes(", ") || ir.includes("@global_smem = ")) return "triton";
  if (calledFrom === undefined && !/\.(c|cc|cl|cpp|cu|cxx|hip)$/i.test(file)) return "ir";
  return /\.(cu|hip)$/i.test(file) || /\b__(global|launch_bounds)__\b/.test(declaration ?? "") ? "hip" : "c";
}
