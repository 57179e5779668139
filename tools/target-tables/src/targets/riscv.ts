import { commuteTable, featureTables, opcodeTables, packBits } from "../common-tables.js";
import type { Dump, DumpedOpcode } from "../dump.js";
import { type Constant, packTable, type TargetRecipe } from "../pack.js";

/** The features that bear on reserved registers or on encodings. */
const WANTED_FEATURES = /^(32bit|e|c|zca|zcb|reserve-x\d+)$/;
/** The registers of the vector extension, and the matrix tiles that build on it. */
const VECTOR_REGISTER = /^(v|t\d|sf_vcix)/;
const SCALAR_REGISTER = /^[xf](\d+)(_[hwfdq]|_x\d+|_pair)?$/;

/** The registers' numbers, as the bits of one hexadecimal word. */
function bitsOf(names: readonly string[]): string {
  return packBits(names.map((name) => Number(SCALAR_REGISTER.exec(name)?.[1])));
}

function scalarOpcodes({ opcodes, classes }: Dump): DumpedOpcode[] {
  const vectorClasses = new Set(
    classes.filter(({ registers }) => VECTOR_REGISTER.test(registers[0])).map(({ name }) => name),
  );
  const isScalar = ({ name, operands, implicitDefs, implicitUses }: DumpedOpcode): boolean =>
    !/^PseudoReadVL|VSET/.test(name) &&
    !operands.some(({ classes: [name] }) => vectorClasses.has(name)) &&
    ![...implicitDefs, ...implicitUses].some((name) => VECTOR_REGISTER.test(name));
  return opcodes.filter(isScalar);
}

function registerTables({ classes, masks }: Dump): Constant[] {
  const scalar = classes.filter(({ registers }) => registers.every((name) => SCALAR_REGISTER.test(name)));
  const views = [/^x\d+$/, /^f\d+_h$/, /^f\d+_f$/, /^f\d+_d$/, /^f\d+_q$/];
  return [
    {
      name: "CLASSES",
      comment: "Scalar class: `x` or `f`; bits; the numbers of its registers; `index:class` for its subregisters.",
      value: packTable(
        scalar.map(({ name, registers, bits, subregClasses }) => {
          const subregs = Object.entries(subregClasses).map((entry) => entry.join(":"));
          return [name, `${registers[0][0]};${bits};${bitsOf(registers)};${subregs}`];
        }),
      ),
    },
    {
      name: "MASKS",
      comment: "Register mask: the preserved integer registers; floating-point ones at 16, 32, 64 and 128 bits.",
      value: packTable(
        masks.map(({ name, preserved }) => [
          name,
          views.map((view) => bitsOf(preserved.filter((register) => view.test(register)))).join(";"),
        ]),
      ),
    },
  ];
}

export const riscv: TargetRecipe = {
  folder: "target-riscv",
  triple: "riscv64-unknown-linux-gnu",
  subtargets: ["generic-rv64:+m,+a,+f,+d,+c"],
  files: (dump) => ({
    opcodes: opcodeTables({ ...dump, opcodes: scalarOpcodes(dump) }, {}, /_/),
    commutes: [commuteTable(dump, () => true)],
    processors: featureTables(dump, (feature) => WANTED_FEATURES.test(feature)),
    registers: registerTables(dump),
  }),
};
