// What the plugin and ssara say to each other about each function. wire.ts has the bytes.
// packages/llvm-plugin/src/reply.h is the other side.
import type { Caller } from "../server/caller.js";

/** What comes with each request, since one process serves many compilers. */
export interface Envelope {
  /** The plugin's options, as words. */
  readonly options: readonly string[];
  /** Given if the options have ssara write files. */
  readonly caller?: Caller;
}

export interface Request {
  /** A MIR file with the one function, as LLVM's allocator would get it. */
  readonly before: string;
  /** In an audit, the same after LLVM's allocator. */
  readonly after?: string;
  /** The register masks that the files name in short. */
  readonly masks: Readonly<Record<string, string>>;
  /** The IMPLICIT_DEFs that are not in LLVM's code, but stand for gaps in its live intervals. */
  readonly gaps: readonly Origin[];
  /** With `--report`, what the debug information says of the function. */
  readonly source?: Source;
}

export interface Source {
  /** The file that is being compiled. */
  readonly unit: string;
  /** Nodes of debug metadata as LLVM IR, numbered from 1. */
  readonly metadata: string;
  /** By {@link Origin}, the number of the instruction's location, and of the variable that it describes, or 0. */
  readonly locations: readonly number[];
  readonly variables: readonly number[];
}

/** An instruction's position among all those of {@link Request.before}. */
export type Origin = number;

export interface Message {
  readonly text: string;
  readonly isError: boolean;
  /** The instruction whose source location to show. */
  readonly origin?: Origin;
}

/** A number, a physical register, or any other operand as MIR writes it. */
export type NewOperand = number | string | readonly [name: string, flags: number, tiedTo?: number];

export interface SlotAccess {
  readonly slot: number;
  readonly offset: number;
  readonly bits: number;
  readonly isStore: boolean;
}

export interface NewInstruction {
  readonly opcode: string;
  readonly operands: readonly NewOperand[];
  /** The instruction that it came from, which gives it its source location. */
  readonly origin?: Origin;
  /** Whether it is that very instruction, with new operands and perhaps another opcode. */
  readonly isOrigin?: boolean;
  /** Whether it is another one, but has the origin's flags and memory operands. */
  readonly isLikeOrigin?: boolean;
  readonly isBundled?: boolean;
  /** Memory operands to add. */
  readonly slotAccesses?: readonly SlotAccess[];
}

export interface NewBlock {
  readonly number: number;
  readonly successors: readonly number[];
  /** Each a name, perhaps with a colon and a lane mask. */
  readonly liveIns: readonly string[];
  readonly instructions: readonly NewInstruction[];
}

export interface NewFunction {
  /** A YAML document with the new frame objects and, if it changed, the target's function info. */
  readonly fields: string;
  /** Function attributes to set, which change the registers that LLVM reserves. */
  readonly attributes?: Readonly<Record<string, string>>;
  /** In layout order. */
  readonly blocks: readonly NewBlock[];
  readonly jumpTables: readonly (readonly number[])[];
}

export interface Reply {
  /** What is wrong with the options. It fails the compile, and no more functions are sent. */
  readonly fault?: string;
  readonly messages: readonly Message[];
  /** The parts of an optimization remark. Those with the key `String` are only words. */
  readonly remark?: readonly (readonly [key: string, text: string])[];
  /** Without it, LLVM's allocator does the work. */
  readonly function?: NewFunction;
}
