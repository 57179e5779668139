import { Block } from "../ir/block.js";
import type { MachineFunction } from "../ir/function.js";
import type { VirtualRegister } from "../ir/register.js";
import { InstructionParser, type Symbols } from "./parse-instruction.js";
import { Char, type Scanner } from "./scanner.js";

const endsLabel = (code: number): boolean => code === Char.Colon;

/** Reads the blocks between the scanner's position and `end` into `fn`. */
export function parseBody(fn: MachineFunction, scanner: Scanner, end: number): void {
  new BodyParser(fn, scanner, end).parse();
}

class BodyParser implements Symbols {
  private readonly registers = new Map<string | number, VirtualRegister>();
  /** The offset and the line of each register's first mention. */
  private readonly mentions: number[] = [];
  private readonly blocks = new Map<number, Block>();
  /** Blocks that were named before their label, with the offset and line of that. */
  private readonly awaited = new Map<Block, [number, number]>();
  private readonly instructions: InstructionParser;
  private readonly listsSuccessors = new Set<Block>();

  constructor(
    private readonly fn: MachineFunction,
    private readonly scanner: Scanner,
    private readonly end: number,
  ) {
    this.instructions = new InstructionParser(scanner, this);
  }

  register(name: string | number): VirtualRegister {
    let register = this.registers.get(name);
    if (!register) {
      register = this.fn.addRegister(String(name), "");
      this.registers.set(name, register);
      this.mentions.push(this.scanner.at - register.name.length - 1, this.scanner.line);
      if (typeof name === "number" && name >= this.fn.nextRegisterNumber) this.fn.nextRegisterNumber = name + 1;
    }
    return register;
  }

  block(number: number): Block {
    let block = this.blocks.get(number);
    if (!block) {
      block = new Block(this.fn, number);
      this.blocks.set(number, block);
      this.awaited.set(block, [this.scanner.at - `%bb.${number}`.length, this.scanner.line]);
    }
    return block;
  }

  parse(): void {
    const scanner: Scanner = this.scanner;
    let block: Block | undefined;
    let inBundle = false;
    while (scanner.at < this.end) {
      const code = scanner.skipBlanks();
      if (code === Char.Newline) {
        scanner.at++;
        scanner.line++;
      } else if (scanner.text.startsWith("bb.", scanner.at)) {
        if (inBundle) scanner.fail("expected '}'");
        block = this.label();
      } else if (!block) scanner.fail("expected a block label, such as 'bb.0:'");
      else if (code === Char.CloseBrace) {
        if (!inBundle) scanner.fail("unexpected '}'");
        inBundle = false;
        scanner.at++;
      } else if (this.keyword("successors")) this.successors(block);
      else if (this.keyword("liveins")) this.liveIns(block);
      else {
        block.insert(this.instructions.parse()).bundled = inBundle;
        if (scanner.accept(Char.OpenBrace)) {
          if (inBundle) scanner.fail("bundles cannot be nested", scanner.at - 1);
          inBundle = true;
        }
      }
    }
    if (inBundle) scanner.fail("expected '}'", this.end - 1, scanner.line - 1);
    for (const [{ number }, [at, line]] of this.awaited) scanner.fail(`there is no bb.${number}`, at, line);
    this.resolveClasses();
    for (const each of this.fn.blocks) if (!this.listsSuccessors.has(each)) this.implySuccessors(each);
  }

  private keyword(word: string): boolean {
    const { scanner } = this;
    if (scanner.peek() !== word.charCodeAt(0) || !scanner.text.startsWith(word, scanner.at)) return false;
    scanner.at += word.length;
    scanner.expect(":");
    return true;
  }

  private label(): Block {
    const { scanner } = this;
    const start = scanner.at;
    scanner.at += "bb.".length;
    const block = this.block(scanner.number());
    if (!this.awaited.delete(block)) scanner.fail(`bb.${block.number} is defined twice`, start);
    block.label = scanner.balanced(endsLabel);
    scanner.expect(":");
    this.fn.addBlock(block);
    return block;
  }

  private list(item: () => void): void {
    const { scanner } = this;
    if (scanner.skipBlanks() === Char.Newline) return;
    do {
      scanner.skipBlanks();
      item();
    } while (scanner.accept(Char.Comma));
    if (scanner.peek() !== Char.Newline) scanner.fail("expected ',' or the end of the line");
  }

  private successors(block: Block): void {
    const { scanner } = this;
    this.listsSuccessors.add(block);
    this.list(() => {
      const successor = this.instructions.blockReference();
      let weight: number | undefined;
      if (scanner.accept(Char.OpenParen)) {
        scanner.skipBlanks();
        const start = scanner.at;
        weight = Number(scanner.word() || Number.NaN);
        if (!(weight >= 0)) scanner.fail("expected a branch weight", start);
        scanner.expect(")");
      }
      block.addSuccessor(successor, weight);
    });
  }

  private liveIns(block: Block): void {
    const { scanner } = this;
    this.list(() => {
      scanner.expect("$");
      const name = scanner.word() || scanner.fail("expected a register name");
      if (!scanner.accept(Char.Colon)) block.liveIns.push({ name });
      else {
        scanner.skipBlanks();
        block.liveIns.push({ name, laneMask: scanner.word() || scanner.fail("expected a lane mask") });
      }
    });
  }

  /** llc states classes in the body too, so the long `registers:` list is parsed only if one is missing there. */
  private resolveClasses(): void {
    const { fn } = this;
    if (fn.registers.some((register) => !register.className)) {
      for (const { id, class: className } of fn.fields.list("registers")) {
        const register = this.registers.get(Number(id));
        if (register && typeof className === "string") register.className ||= className;
      }
    }
    for (const [, id] of fn.fields.text("registers")?.matchAll(/\bid\W+(\d+)/g) ?? []) {
      if (Number(id) >= fn.nextRegisterNumber) fn.nextRegisterNumber = Number(id) + 1;
    }
    for (const register of fn.registers) {
      if (register.type) register.className ||= "_";
      const [at, line] = register.className ? [] : this.mentions.slice(2 * register.id, 2 * register.id + 2);
      if (at !== undefined) this.scanner.fail(`%${register.name} has no register class`, at, line);
      register.parsedClassName = register.className;
    }
  }

  private implySuccessors(block: Block): void {
    const named = new Set<Block>();
    for (let instr = block.firstNonPhi(); instr; instr = instr.next) {
      for (const operand of instr.operands) if (operand.kind === "block") named.add(operand.block);
    }
    for (const successor of named) block.addSuccessor(successor);
    block.mayFallThrough = block.index + 1 < this.fn.blocks.length;
  }
}
