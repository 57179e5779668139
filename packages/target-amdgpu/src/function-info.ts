import type { FieldMap, FieldValue, MachineFunction } from "@ssara/mir-ir";

const KEY = "machineFunctionInfo";
/** The stack's own alignment in bytes. A frame that needs more is reached through a base pointer. */
const STACK_ALIGNMENT = 16;
const BASE_POINTER = "sgpr34";

/** How many SGPRs the hardware or the caller loads for each entry of `argumentInfo`. */
const PRELOADED_SGPRS: Readonly<Record<string, number>> = {
  privateSegmentBuffer: 4,
  dispatchPtr: 2,
  queuePtr: 2,
  kernargSegmentPtr: 2,
  dispatchID: 2,
  flatScratchInit: 2,
  implicitBufferPtr: 2,
  LDSKernelId: 1,
  workGroupIDX: 1,
  workGroupIDY: 1,
  workGroupIDZ: 1,
  workGroupInfo: 1,
  privateSegmentWaveByteOffset: 1,
};

function registerIn(value: FieldValue | undefined): string | undefined {
  return typeof value === "string" && value.startsWith("$") && value !== "$noreg" ? value.slice(1) : undefined;
}

/** A function's `machineFunctionInfo`, with the defaults that llc gives to what is left out. */
export class FunctionInfo {
  constructor(private readonly fn: MachineFunction) {}

  private get fields(): FieldMap {
    return this.fn.fields.map(KEY);
  }

  /** The register that a field names, without `$`. */
  register(field: string): string | undefined {
    return registerIn(this.fields[field]);
  }

  number(field: string): number {
    return Number(this.fields[field] ?? 0) || 0;
  }

  get stackPointer(): string {
    return this.register("stackPtrOffsetReg") ?? "sp_reg";
  }

  get preloadedSgprs(): number {
    const inputs = Object.keys(this.fields.argumentInfo ?? {});
    return inputs.reduce((sum, input) => sum + (PRELOADED_SGPRS[input] ?? 0), this.number("numKernargPreloadSGPRs"));
  }

  /** The registers that the fields set aside. */
  reservedRegisters(attributes: ReadonlyMap<string, string>): string[] {
    const single = [
      "scratchRSrcReg",
      "frameOffsetReg",
      "stackPtrOffsetReg",
      "sgprForEXECCopy",
      "longBranchReservedReg",
    ];
    const values = [...single.map((field) => this.fields[field]), ...this.list("wwmReservedRegs")];
    const names = values.flatMap((value) => registerIn(value) ?? []);
    return this.realignsStack(attributes) ? [...names, BASE_POINTER] : names;
  }

  /** Makes a boolean field true. */
  raise(field: string): void {
    if (this.fields[field] !== "true") this.fn.fields.set(KEY, { ...this.fields, [field]: "true" });
  }

  lower(field: string): void {
    if (this.fields[field] === "true") this.fn.fields.set(KEY, { ...this.fields, [field]: "false" });
  }

  addWholeWaveRegister(name: string): void {
    const registers = this.list("wwmReservedRegs");
    if (registers.includes(`$${name}`)) return;
    this.fn.fields.set(KEY, { ...this.fields, wwmReservedRegs: [...registers, `$${name}`] });
  }

  private list(field: string): readonly FieldValue[] {
    const value = this.fields[field];
    return Array.isArray(value) ? value : [];
  }

  private realignsStack(attributes: ReadonlyMap<string, string>): boolean {
    if (this.fields.isEntryFunction === "true" || this.fields.isChainFunction === "true") return false;
    if (attributes.has("stackrealign") || attributes.has("alignstack")) return true;
    if (this.fn.stack.some(({ alignment }) => alignment > STACK_ALIGNMENT)) return true;
    return Number(this.fn.fields.map("frameInfo").maxAlignment ?? 0) > STACK_ALIGNMENT;
  }
}
