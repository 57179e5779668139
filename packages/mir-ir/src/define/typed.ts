import type { Output } from "../build/builder.js";
import type { Block } from "../ir/block.js";
import type { Instruction } from "../ir/instruction.js";
import type { VirtualOperand } from "../ir/operand.js";
import type { StackObject, VirtualRegister } from "../ir/register.js";
import type { TargetDescription } from "./description.js";

/** The inputs that are no registers, and their types. A class with the name of one of the last three takes its place. */
export interface OperandKinds {
  /** An integer of up to 53 bits. */
  imm: number;
  /** A block. */
  block: Block;
  /** A spill slot, a local or an argument on the stack. */
  slot: StackObject;
  /** An integer of up to 64 bits, signed or not. A builder also takes a number. */
  imm64: bigint;
  /** A double. */
  fimm: number;
  /** The name of a function or of data. */
  symbol: string;
}

/** A value that one instruction must find, or leave, in one register. {@link MachineBuilder.fixed} makes it. */
export interface FixedOperand {
  /** Tells it from the kinds of {@link Operand}. */
  readonly kind: "fixed";
  /** The value. */
  readonly value: VirtualRegister | VirtualOperand;
  /** The physical register. */
  readonly name: string;
}

/** Where a value is: in the register of a name, or in a slot. */
export type Location = string | StackObject;

/** The names of a description's classes. */
export type ClassNames<Description extends TargetDescription> = keyof Description["classes"] & string;

/** The names in all of an object's lists. */
export type NamesListedIn<Lists> = Lists extends object
  ? { [Key in keyof Lists]: Lists[Key] extends readonly (infer Name extends string)[] ? Name : never }[keyof Lists]
  : never;

/** The names of a description's registers. */
export type RegisterNames<Description extends TargetDescription> = string &
  (
    | Description["banks"][keyof Description["banks"]]["registers"][number]
    | {
        [Bank in keyof Description["banks"]]: NamesListedIn<Description["banks"][Bank]["narrow"]>;
      }[keyof Description["banks"]]
    | (Description extends Partial<Record<"aliases", infer Aliases extends object>> ? keyof Aliases : never)
    | (Description extends Partial<Record<"special", readonly (infer Name)[]>> ? Name : never)
  );

/** The type of one input or result: `Register` for a class, and otherwise as `Kinds` says. */
export type OperandType<Kind, Register, Class extends string, Kinds> = Kind extends keyof Kinds
  ? string extends Class
    ? Kinds[Kind]
    : Kind extends Class
      ? Register
      : Kinds[Kind]
  : Register;

/** The tuple that an instruction's `defs` or `uses` describe, with `Register` for each class, and a slot too at the positions `OrStack`. */
export type OperandTypes<
  Kinds,
  Register,
  Class extends string = string,
  Others = OperandKinds,
  OrStack extends number = never,
> = Kinds extends readonly string[]
  ? {
      -readonly [At in keyof Kinds]:
        | OperandType<Kinds[At], Register, Class, Others>
        | (At extends `${OrStack}` ? StackObject : never);
    }
  : [];

/** What building an instruction with these `defs` returns: its new register, several of them, or nothing. */
export type ResultOf<Defs> = Defs extends readonly [string]
  ? VirtualRegister
  : Defs extends readonly [string, ...string[]]
    ? { -readonly [At in keyof Defs]: VirtualRegister }
    : undefined;

/** An instruction's inputs, with any number of `Rest` after them if its description has `rest`. */
export type WithRest<Description, Inputs, Rest> = Inputs extends unknown[]
  ? Description extends Record<"rest", string>
    ? [...Inputs, ...Rest[]]
    : Inputs
  : never;

/** For each opcode, a function that takes its inputs, adds the instruction and returns its results. */
export type Emitters<Instructions extends TargetDescription["instructions"], Class extends string = string> = {
  readonly [Opcode in keyof Instructions]: (
    ...inputs: WithRest<
      Instructions[Opcode],
      OperandTypes<
        Instructions[Opcode]["uses"],
        Output | FixedOperand,
        Class,
        Omit<OperandKinds, "imm64"> & Record<"imm64", bigint | number>
      >,
      Output
    >
  ) => ResultOf<Instructions[Opcode]["defs"]>;
};

/** One of a machine's instructions with physical registers, by name. A `switch` on `opcode` types the operands. */
export type AllocatedInstruction<
  Instructions extends TargetDescription["instructions"],
  Class extends string = string,
> = {
  [Opcode in keyof Instructions]: {
    /** The opcode. */
    readonly opcode: Opcode;
    /** The registers written. */
    readonly defs: OperandTypes<Instructions[Opcode]["defs"], string, Class>;
    /** The inputs. */
    readonly uses: WithRest<
      Instructions[Opcode],
      OperandTypes<
        Instructions[Opcode]["uses"],
        string,
        Class,
        OperandKinds,
        Instructions[Opcode]["orStack"] extends readonly (infer At extends number)[] ? At : never
      >,
      Location
    >;
    /** The instruction in the function that it stands for. One of a prologue or an epilogue is in no block. */
    readonly source: Instruction;
  };
}[keyof Instructions];
