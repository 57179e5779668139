import { commuteEntries, featureClosure, namesOfBits } from "../common-tables.js";
import type { Dump, DumpedOpcode } from "../dump.js";
import { type Constant, packRows, type TargetRecipe } from "../pack.js";

/** The features that bear on reserved registers or on encodings. */
const WANTED_FEATURES = /^(32bit|e|c|zca|zcb|reserve-x\d+)$/;
const WANTED_FLAGS =
  /^(Meta|Return|Call|Barrier|Terminator|Branch|MayLoad|MayStore|MayRaiseFPException|NotDuplicable|UnmodeledSideEffects|Commutable|CheapAsAMove|Extra...RegAllocReq|Convergent)$/;
/** The registers of the vector extension, and the matrix tiles that build on it. */
const VECTOR_REGISTER = /^(v|t\d|sf_vcix)/;
const SCALAR_REGISTER = /^[xf](\d+)(_[hwfdq]|_x\d+|_pair)?$/;

/** The registers' numbers, as the bits of one hexadecimal word. */
function bitsOf(names: readonly string[]): string {
  return (names.reduce((bits, name) => bits | (1 << Number(SCALAR_REGISTER.exec(name)?.[1])), 0) >>> 0).toString(16);
}

function opcodeTable({ opcodes, classes, flagBits }: Dump): Constant {
  const vectorClasses = new Set(
    classes.filter(({ registers }) => VECTOR_REGISTER.test(registers[0])).map(({ name }) => name),
  );
  const isScalar = ({ name, operands, implicitDefs, implicitUses }: DumpedOpcode): boolean =>
    !/^PseudoReadVL|VSET/.test(name) &&
    !operands.some(({ classes: [name] }) => vectorClasses.has(name)) &&
    ![...implicitDefs, ...implicitUses].some((name) => VECTOR_REGISTER.test(name));
  const describe = ({ flags, defs, operands }: DumpedOpcode): string =>
    [
      namesOfBits(flags, flagBits).filter((name) => WANTED_FLAGS.test(name)),
      defs,
      operands.map(({ classes: [name] }) => name),
      operands.flatMap(({ tiedTo }, use) => (tiedTo < 0 ? [] : `${tiedTo}:${use}`)),
      operands.flatMap(({ earlyClobber }, def) => (earlyClobber ? def : [])),
    ].join(";");
  return {
    name: "OPCODES",
    comment: "Scalar opcode: flags; how many definitions; operand classes; ties as `def:use`; early clobbers.",
    value: packRows(opcodes.filter(isScalar).map((opcode) => [opcode.name, describe(opcode)])),
  };
}

function registerTables({ classes, masks }: Dump): Constant[] {
  const scalar = classes.filter(({ registers }) => registers.every((name) => SCALAR_REGISTER.test(name)));
  const views = [/^x\d+$/, /^f\d+_h$/, /^f\d+_f$/, /^f\d+_d$/, /^f\d+_q$/];
  return [
    {
      name: "CLASSES",
      comment: "Scalar class: `x` or `f`; bits; the numbers of its registers; `index:class` for its subregisters.",
      value: packRows(
        scalar.map(({ name, registers, bits, subregClasses }) => {
          const subregs = Object.entries(subregClasses).map((entry) => entry.join(":"));
          return [name, `${registers[0][0]};${bits};${bitsOf(registers)};${subregs}`];
        }),
      ),
    },
    {
      name: "MASKS",
      comment: "Register mask: the preserved integer registers; floating-point ones at 16, 32, 64 and 128 bits.",
      value: packRows(
        masks.map(({ name, preserved }) => [
          name,
          views.map((view) => bitsOf(preserved.filter((register) => view.test(register)))).join(";"),
        ]),
      ),
    },
  ];
}

function processorTables(dump: Dump): Constant[] {
  const closure = (roots: readonly string[]): string =>
    featureClosure(dump, roots, (feature) => WANTED_FEATURES.test(feature)).join();
  const features = Object.keys(dump.features).map((name) => [name, closure([name])] as const);
  return [
    {
      name: "PROCESSORS",
      comment: "Processor: its features.",
      value: packRows(Object.entries(dump.processors).map(([name, roots]) => [name, closure(roots)])),
    },
    {
      name: "FEATURES",
      comment: "Feature: all that it switches on.",
      value: packRows(features.filter(([, all]) => all)),
    },
  ];
}

export const riscv: TargetRecipe = {
  folder: "target-riscv",
  triple: "riscv64-unknown-linux-gnu",
  subtargets: ["generic-rv64:+m,+a,+f,+d,+c"],
  files: (dump) => ({
    tables: [opcodeTable(dump), ...registerTables(dump), ...processorTables(dump)],
    commutes: [
      {
        name: "COMMUTES",
        comment: "Commutable opcode: the one that it becomes, if another; where each operand comes from.",
        value: packRows(commuteEntries(dump, () => true)),
      },
    ],
  }),
};
