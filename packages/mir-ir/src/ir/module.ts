import { EmbeddedIr, type IrFunction, type IrSource } from "../text/embedded-ir.js";
import { printMir } from "../text/print.js";
import type { MachineFunction } from "./function.js";

/** The contents of one `.mir` file. */
export class MirModule {
  private readonly functionList: MachineFunction[] = [];
  private index: EmbeddedIr | undefined = undefined;

  constructor(
    /** The embedded LLVM IR, as text with the file's indentation. */
    readonly ir: string | undefined = undefined,
  ) {}

  /** The machine functions, in file order. */
  get functions(): readonly MachineFunction[] {
    return this.functionList;
  }

  /** The IR's `target triple`. */
  get triple(): string | undefined {
    return this.indexed().triple;
  }

  /** Appends a function. */
  add(fn: MachineFunction): MachineFunction {
    fn.module = this;
    this.functionList.push(fn);
    return fn;
  }

  /** What the IR says of the function with this name, defined or declared. */
  irFunction(name: string): IrFunction | undefined {
    return this.indexed().functionNamed(name);
  }

  /** The text of the IR's function with this name, defined or declared. */
  irSource(name: string): IrSource | undefined {
    return this.indexed().sourceOf(name);
  }

  /** A copy with a copy of each function. */
  clone(): MirModule {
    const copy = new MirModule(this.ir);
    for (const fn of this.functionList) copy.add(fn.clone());
    return copy;
  }

  /** The whole `.mir` file. */
  toString(): string {
    return printMir(this);
  }

  private indexed(): EmbeddedIr {
    this.index ??= new EmbeddedIr(this.ir ?? "");
    return this.index;
  }
}
