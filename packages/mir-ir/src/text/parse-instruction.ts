import type { Block } from "../ir/block.js";
import { type Code, OperandKind } from "../ir/code.js";
import { REGISTER_NAMES, SUBREG_NAMES } from "../ir/names.js";
import { OPCODE_NAMES } from "../ir/opcode.js";
import { OperandFlag } from "../ir/operand.js";
import type { VirtualRegister } from "../ir/register.js";
import { type Allowance, overLimit } from "./limits.js";
import { Char, isDigit, isWordChar, type Scanner } from "./scanner.js";

/** Resolves the names in a body. Each is called with the cursor just past the name. */
export interface Symbols {
  register(name: string | number): VirtualRegister;
  block(number: number, start: number): Block;
  /** The IR name that `stack:` gives the object. */
  stackName(id: number): string | undefined;
}

const REGISTER_FLAGS = new Map<string, number>([
  ["implicit", OperandFlag.Implicit],
  ["implicit-def", OperandFlag.Implicit | OperandFlag.Def],
  ["def", OperandFlag.Def],
  ["dead", OperandFlag.Dead],
  ["killed", OperandFlag.Kill],
  ["undef", OperandFlag.Undef],
  ["internal", OperandFlag.Internal],
  ["early-clobber", OperandFlag.EarlyClobber],
  ["debug-use", OperandFlag.Debug],
  ["renamable", OperandFlag.Renamable],
]);

/** tools/target-tables/README.md gives the rule or the reason for each. */
const INSTRUCTION_FLAGS = new Set(
  `frame-setup frame-destroy nnan ninf nsz arcp contract afn reassoc nuw nsw exact nneg disjoint nofpexcept nomerge
  unpredictable noconvergent nusw samesign inbounds lr-split`.split(/\s+/),
);

const OPCODE_AFTER_FLAGS = /(?:[ \t]+[a-z][\w-]*)*[ \t]+(?!CustomRegMask\b)[A-Z]/y;

const ANNOTATIONS = new Set(
  `pre-instr-symbol post-instr-symbol heap-alloc-marker pcsections mmra cfi-type deactivation-symbol debug-instr-number
  debug-location`.split(/\s+/),
);

const IMPLICIT_USE = "implicit $";
/** A number of so many digits is within every limit. */
const MOST_PLAIN_DIGITS = 9;

/** After `%`, these words and a dot start something other than a register. */
const NOT_REGISTERS = new Set(["fixed-stack", "subreg", "const", "jump-table", "ir", "ir-block"]);

/**
 * llc prints these in memory operands, but cannot read them: pointers, and metadata that the back end made, which has no
 * number. An access with an unknown address, or without metadata, is only treated more cautiously.
 */
const UNREADABLE = /%ir\.<badref>|custom "[^"]*"|, ![\w.]+ <(?:0x[\da-f]+|badref)>/;

const endsOperands = (code: number, next: number): boolean =>
  code === Char.OpenBrace || code === Char.CloseBrace || (code === Char.Colon && next === Char.Colon);
const endsOperand = (code: number, next: number): boolean =>
  code === Char.Comma || endsOperands(code, next) || (code === Char.Slash && next === Char.Star);
const endsLine = (code: number): boolean =>
  code === Char.Newline || code === Char.OpenBrace || code === Char.CloseBrace;
const endsType = (code: number): boolean => code === Char.CloseParen;

/** Reads one instruction at a time into a function's columns. Methods that read an operand tell whether there was one. */
export class InstructionParser {
  constructor(
    private readonly scanner: Scanner,
    private readonly code: Code,
    private readonly symbols: Symbols,
    private readonly allowance: Allowance,
  ) {}

  /** Returns the instruction's id. */
  parse(): number {
    const { scanner, code } = this;
    if (--this.allowance.instructions < 0) scanner.fail(overLimit("instructions"));
    const firstOperand = code.operandCount;
    for (let hasResult = this.register(OperandFlag.Def); hasResult && !scanner.accept(Char.Equals); ) {
      if (!scanner.accept(Char.Comma)) scanner.fail("expected '='");
      hasResult = this.register(OperandFlag.Def) || scanner.fail("expected a register");
    }
    let flags = "";
    let opcode = "";
    for (;;) {
      const first = scanner.skipBlanks();
      opcode = scanner.name();
      if (!opcode || isDigit(first) || first === Char.Minus)
        scanner.fail("expected an opcode", scanner.at - opcode.length);
      if (first < 97) break;
      if (!INSTRUCTION_FLAGS.has(opcode)) {
        this.refuseUnknownFlag(opcode);
        break;
      }
      flags = flags ? `${flags} ${opcode}` : opcode;
    }
    const annotations = this.operands(opcode);
    const id = code.addInstruction(OPCODE_NAMES.idOf(opcode), firstOperand);
    code.flagTexts[id] = code.textIdOf(flags);
    code.annotationTexts[id] = code.textIdOf(annotations);
    code.lines[id] = scanner.line;
    if (scanner.peek() === Char.Colon) {
      scanner.at++;
      scanner.expect(":");
      scanner.skipBlanks();
      const memory = scanner.balanced(endsLine) || scanner.fail("expected a memory operand");
      const readable = UNREADABLE.test(memory)
        ? memory.replace(new RegExp(UNREADABLE, "g"), (part) => (part.startsWith(",") ? "" : "unknown-address"))
        : memory;
      code.memoryTexts[id] = code.textIdOf(readable);
    }
    return id;
  }

  /** An opcode of a described target may be in lower case, but no operand starts with a capital as LLVM's opcodes do. */
  private refuseUnknownFlag(word: string): void {
    const { scanner } = this;
    OPCODE_AFTER_FLAGS.lastIndex = scanner.at;
    if (!OPCODE_AFTER_FLAGS.test(scanner.text)) return;
    scanner.fail(`the instruction flag '${word}' is not one that ssara has a rule for`, scanner.at - word.length);
  }

  private add(kind: OperandKind, value: number, flags = 0, subreg = 0): true {
    if (--this.allowance.operands < 0) this.scanner.fail(overLimit("operands"));
    if (kind === OperandKind.Immediate) this.code.addImmediate(value);
    else this.code.addOperand(kind, value, flags, subreg);
    return true;
  }

  /** Returns the annotations that follow the operands. */
  private operands(opcode: string): string {
    const { scanner } = this;
    let annotations = "";
    if (this.plainOperands()) return annotations;
    for (let code = scanner.skipBlanks(); !endsLine(code) && code !== Char.Colon; code = scanner.skipBlanks()) {
      if (!(code === Char.Minus || isDigit(code) ? this.immediate() : this.reference() || this.register(0))) {
        const annotation = this.textOperand(opcode);
        if (annotation) annotations = annotations ? `${annotations}, ${annotation}` : annotation;
      }
      code = scanner.skipBlanks();
      if (code === Char.Comma) {
        scanner.at++;
        if (this.plainOperands()) break;
      } else if (!endsLine(code) && code !== Char.Colon) scanner.fail("expected ',' before the next operand");
    }
    return annotations;
  }

  /**
   * Reads on for as long as operands are as llc prints most of them: ` %12,`, ` 7,` or ` implicit $name,`. Returns
   * whether they ended the line.
   */
  private plainOperands(): boolean {
    const { scanner } = this;
    const { text } = scanner;
    for (let start = scanner.at; text.charCodeAt(start) === Char.Space; start = ++scanner.at) {
      let at = start + 1;
      let code = text.charCodeAt(at);
      let name = "";
      let number = 0;
      const isVirtual = code === Char.Percent;
      if (code === Char.LowerI && text.startsWith(IMPLICIT_USE, at)) {
        scanner.at = at + IMPLICIT_USE.length;
        name = scanner.name();
        at = name === "" || name === "noreg" ? start : scanner.at;
        code = text.charCodeAt(at);
      } else {
        if (isVirtual) code = text.charCodeAt(++at);
        const digits = at;
        for (; code >= Char.Zero && code <= Char.Nine; code = text.charCodeAt(++at))
          number = 10 * number + code - Char.Zero;
        if (at === digits || at > digits + MOST_PLAIN_DIGITS) code = Char.Space;
      }
      const isPlain = code === Char.Comma || code === Char.Newline;
      scanner.at = isPlain ? at : start;
      if (!isPlain) return false;
      if (isVirtual) this.add(OperandKind.Virtual, this.symbols.register(number).id);
      else if (name) this.add(OperandKind.Physical, REGISTER_NAMES.idOf(name), OperandFlag.Implicit);
      else this.add(OperandKind.Immediate, number);
      if (code === Char.Newline) return true;
    }
    return false;
  }

  /** Adds the operand, or returns the text if it is an annotation. */
  private textOperand(opcode: string): string | undefined {
    const { scanner } = this;
    const start = scanner.at;
    const keyword = scanner.word();
    scanner.at = start;
    // A CFI directive has commas and DWARF registers of its own.
    const text = scanner.balanced(opcode === "CFI_INSTRUCTION" ? endsOperands : endsOperand);
    if (!text) scanner.fail("expected an operand");
    // llc prints `mmra` but cannot read it, and a fence without it is only stricter.
    if (ANNOTATIONS.has(keyword)) return keyword === "mmra" ? undefined : text;
    this.add(OperandKind.Text, this.code.textIdOf(text));
    return undefined;
  }

  /** A register with its flags. Leaves the cursor where it was if there is none. */
  private register(initialFlags: number): boolean {
    const { scanner } = this;
    let code = scanner.skipBlanks();
    const start = scanner.at;
    let flags = initialFlags;
    while (code >= 97) {
      const flag = REGISTER_FLAGS.get(scanner.name());
      if (flag === undefined) break;
      flags |= flag;
      code = scanner.skipBlanks();
      if (code !== Char.Percent && code !== Char.Dollar && code !== Char.Underscore && code < 97) {
        scanner.fail("expected a register after its flags");
      }
    }
    if (code === Char.Percent) {
      const register = this.virtual(flags);
      if (register) return this.suffix(register);
    } else if (code === Char.Dollar) {
      scanner.at++;
      const name = scanner.name() || scanner.fail("expected a register name");
      if (name !== "noreg" || initialFlags)
        return this.add(OperandKind.Physical, REGISTER_NAMES.idOf(name), flags) && this.suffix(undefined);
    }
    scanner.at = start;
    return false;
  }

  private virtual(flags: number): VirtualRegister | undefined {
    const { scanner } = this;
    scanner.at++;
    const name = isDigit(scanner.peek()) ? scanner.index() : scanner.name();
    if (typeof name === "string") {
      if (!name) scanner.fail("expected a register name");
      if (scanner.peek() === Char.Dot && (name === "bb" || name === "stack" || NOT_REGISTERS.has(name)))
        return undefined;
    }
    const register = this.symbols.register(name);
    let subreg = 0;
    if (scanner.accept(Char.Dot)) {
      scanner.skipBlanks();
      subreg = SUBREG_NAMES.idOf(scanner.name() || scanner.fail("expected a subregister index"));
    }
    this.add(OperandKind.Virtual, register.id, flags, subreg);
    if (scanner.skipBlanks() === Char.Colon && scanner.text.charCodeAt(scanner.at + 1) !== Char.Colon) {
      scanner.at++;
      scanner.skipBlanks();
      const className = scanner.name() || scanner.fail("expected a register class");
      if (!register.className) register.className = className;
      else if (register.className !== className) {
        scanner.fail(`%${name} already has the class ${register.className}`, scanner.at - className.length);
      }
    }
    return register;
  }

  /** A type or a tie in parentheses, after the last operand. */
  private suffix(register: VirtualRegister | undefined): true {
    const { scanner, code } = this;
    while (scanner.accept(Char.OpenParen)) {
      scanner.skipBlanks();
      if (scanner.text.startsWith("tied-def", scanner.at)) {
        scanner.at += "tied-def".length;
        scanner.skipBlanks();
        code.ties[code.operandCount - 1] = scanner.index();
      } else if (register) register.type = scanner.balanced(endsType) || scanner.fail("expected a type");
      else scanner.fail("a physical register has no type");
      scanner.expect(")");
    }
    return true;
  }

  private reference(): boolean {
    const { scanner } = this;
    if (scanner.peek() !== Char.Percent || isDigit(scanner.text.charCodeAt(scanner.at + 1))) return false;
    if (scanner.text.startsWith("%bb.", scanner.at)) return this.add(OperandKind.Block, this.blockReference().id);
    if (!scanner.text.startsWith("%stack.", scanner.at)) return false;
    scanner.at += "%stack.".length;
    const id = scanner.index();
    // llc prints the name as it is, even one with blanks or commas.
    const name = scanner.peek() === Char.Dot ? this.symbols.stackName(id) : undefined;
    if (name && !name.includes("\n") && scanner.text.startsWith(name, scanner.at + 1)) scanner.at += name.length + 1;
    this.skipName();
    return this.add(OperandKind.Stack, id);
  }

  blockReference(): Block {
    const { scanner } = this;
    if (!scanner.text.startsWith("%bb.", scanner.at)) scanner.fail("expected a block");
    const start = scanner.at;
    scanner.at += "%bb.".length;
    const block = this.symbols.block(scanner.index(), start);
    this.skipName();
    return block;
  }

  /** The IR name after a block's or a frame object's number is optional, and llc restores it. */
  private skipName(): void {
    const { scanner } = this;
    while (scanner.peek() === Char.Dot || scanner.peek() === Char.Dollar) {
      scanner.at++;
      scanner.word();
    }
  }

  private immediate(): boolean {
    const { scanner } = this;
    const start = scanner.at;
    const sign = scanner.peek() === Char.Minus ? -1 : 1;
    if (sign < 0) scanner.at++;
    const value = isDigit(scanner.peek()) ? sign * scanner.number() : Number.NaN;
    if (!Number.isSafeInteger(value) || isWordChar(scanner.peek()) || scanner.peek() === Char.Dot) {
      scanner.at = start;
      return false;
    }
    return this.add(OperandKind.Immediate, value);
  }
}
