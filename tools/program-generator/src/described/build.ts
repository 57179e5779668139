import {
  type FunctionContext,
  type Input,
  type Machine,
  OperandFlag,
  Operands,
  type Output,
  type TargetDescription,
} from "@ssara/mir-ir";
import { FLAGS, JUMP } from "./describe.js";
import { CONSTANTS, nameOf, span } from "./hardware.js";
import type { Place, Run, Source } from "./source.js";

export type AnyMachine = Machine<TargetDescription["instructions"]>;

/** Puts a source through the public builder, as a compiler would. The first virtual registers are its variables. */
export function build(machine: AnyMachine, { hardware, variables, parameters, blocks }: Source): FunctionContext {
  const b = machine.build("generated", {
    limits: Object.fromEntries(hardware.banks.map(({ name, limit }) => [name, limit])),
  });
  const registers = variables.map(({ name }, at) =>
    at < parameters.length ? b.argument(nameOf(parameters[at]), name) : b.register(name),
  );
  for (const register of registers) b.track(register);
  const labels = blocks.map((_, at) => (at === 0 ? b.current : b.createBlock()));
  const operand = ({ variable, first, lanes }: Place): Output => {
    if (lanes === variables[variable].lanes) return registers[variable];
    return b.part(
      registers[variable],
      span(first, lanes)
        .map((lane) => `sub${lane}`)
        .join("_"),
    );
  };
  // `ops` would make new registers for the results, and these must go to variables.
  const run = ({ operation, defs, uses, immediate, rest, reads, writes, destination }: Run): void => {
    const constant = CONSTANTS[operation.constant](immediate);
    if (operation.stacked) {
      const classes = operation.writes.map(({ regClass }) => regClass.name);
      const results = b.call(`${constant}`, reads.map(operand), classes, {
        opcode: operation.name,
        inputs: rest.map(operand),
      });
      for (const [at, place] of writes.entries()) b.copy(operand(place), results[at]);
      return;
    }
    const [read, written] = [operation.reads.map(nameOf), operation.writes.map(nameOf)];
    for (const [at, place] of reads.entries()) b.copy(b.physical(read[at]), operand(place));
    const inputs: (Input | string)[] = [...uses.map(operand), constant, ...rest.map(operand)];
    if (operation.kind === "branch") {
      inputs.push(labels[destination]);
      b.weigh(labels[destination], immediate);
    }
    if (operation.clobbers.length > 0 || operation.flags === "clobbered")
      inputs.push(Operands.text(`csr_${operation.name}`));
    for (const name of operation.readsFlags ? [...read, FLAGS] : read)
      inputs.push(b.physical(name, OperandFlag.Implicit));
    for (const name of operation.flags === "written" ? [...written, FLAGS] : written)
      inputs.push(b.physical(name, OperandFlag.Implicit | OperandFlag.Def));
    b.emit(operation.name, defs.map(operand), inputs);
    for (const [at, place] of writes.entries()) b.copy(operand(place), b.physical(written[at]));
  };
  blocks.forEach(({ phis, body, exits, next }, at) => {
    b.enter(labels[at]);
    for (const { variable, inputs } of phis)
      b.emit(
        "PHI",
        [registers[variable]],
        [...inputs].flatMap(([from, place]) => [operand(place), labels[from]]),
      );
    for (const statement of [...body, ...exits]) {
      if (statement.kind === "run") run(statement);
      else if (statement.kind === "copy") b.copy(operand(statement.to), operand(statement.from));
      else b.copy(operand(statement.to), b.physical(hardware.names[hardware.zero as number]));
    }
    if (next !== undefined && next !== at + 1) b.emit(JUMP, [], [labels[next]]);
  });
  return b.finish();
}
