// What the plugin and ssara say to each other about each function. A request is the envelope as JSON, and then the
// sections that decoder.ts reads: those of one function, or in an audit those before and after LLVM's allocator. A
// reply is JSON too, and then the sections that encoder.ts writes.
import type { MachineFunction } from "@ssara/pipeline";
import type { Caller } from "../server/caller.js";
import type { Section } from "./packet.js";

/** All of an operand but its value and its tie is one word: the kind, then the flags, then the subregister. */
export enum FormShift {
  Flags = 3,
  Subregister = 12,
}

/** What comes with each request, since one process serves many compilers. */
export interface Envelope {
  /** The plugin's options, as words. */
  readonly options: readonly string[];
  /** Given if the options have ssara write files. */
  readonly caller?: Caller;
  /** Whether the compiler shows or records optimization remarks. */
  readonly wantsRemark?: boolean;
  /** With `--report`, what the debug information says of the function. */
  readonly source?: Source;
}

/** A function as the plugin sent it. */
export interface Received {
  readonly fn: MachineFunction;
  /** The IMPLICIT_DEFs that are not in LLVM's code, but stand for gaps in its live intervals. */
  readonly gaps: readonly Origin[];
}

export interface Request extends Envelope {
  /** Decodes the next function, which may fail. */
  next(): Received;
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

/** An instruction's position among all those that were sent. */
export type Origin = number;

/** An instruction that was sent has its origin for its line, which its clones keep. A new one has the line 0. */
export function lineAt(origin: Origin): number {
  return origin + 1;
}

export function originAt(line: number): Origin | undefined {
  return line > 0 ? line - 1 : undefined;
}

export interface Message {
  readonly text: string;
  readonly isError: boolean;
  /** The instruction whose source location to show. */
  readonly origin?: Origin;
}

export interface NewFunction {
  /** Function attributes to set, which change the registers that LLVM reserves. */
  readonly attributes: Readonly<Record<string, string>>;
  /** Whether LLVM's post-RA scheduler is to leave it alone. */
  readonly keepsOrder: boolean;
  readonly sections: readonly Section[];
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
