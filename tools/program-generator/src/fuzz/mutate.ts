import { MirError, parseMir, printMir } from "@ssara/mir-ir";
import { allocate } from "@ssara/pipeline";
import { generateProgram } from "../program.js";
import { Random } from "../random.js";
import { describeError } from "./trial.js";

/** The syntax that generated programs do not have. */
const OTHER_SYNTAX = `--- |
  define void @"odd name"(ptr %p) "frame-pointer"="all" { ret void }
...
---
name: 'odd name'
registers:
  - { id: 0, class: gpr, preferred-register: '' }
stack:
  - { id: 0, name: x y, type: default, size: 4, alignment: 4,
      stack-id: default }
callSites:
  - { bb: 0, offset: 3, fwdArgRegs: [] }
jumpTable:
  kind: custom32
  entries:
    - id: 0
      blocks: [ '%bb.1' ]
body: |
  bb.0.entry (align 16):
    successors: %bb.1(0x40000000), %bb.2.a
    liveins: $x10, $q0:0x0000000000000003
    %0 = frame-setup ADDI %stack.0.x y, -1 /* one */ ; a comment
    %named:_(<2 x s32>) = nsw G_BUILD_VECTOR %1:_(s32), %1(s32), debug-location !3
    CFI_INSTRUCTION offset $x1, -8
    CALL @"odd name", csr_lp64, implicit-def dead $x1, float 1.5e+00, i64 99999999999999999999
    BR %jump-table.0, intpred(eq), $noreg :: (load (s32) from \`ptr null\`), (store (s8) into %ir.p + 1)
  bb.1.a b:
    %2:gpr = PHI %0, %bb.0
  bb.2.a (%ir-block.2, landing-pad):
...
`;

const FRAGMENTS = [
  ..."%$.,:;=(){}[]<>\"'`#&*|-!@\\ \t\n\r\0é😀",
  ...[
    "---\n",
    "...\n",
    "--- |\n",
    "::",
    "/*",
    "bb.",
    "%bb.",
    "%stack.",
    "%0",
    "body: |\n",
    "name: x\n",
    "stack:",
    "undef ",
  ],
  ...[
    "successors:",
    "liveins:",
    "implicit-def ",
    "(tied-def 1)",
    "0x",
    "-",
    "4294967296",
    "9".repeat(400),
    "&a [*a]",
    "__proto__",
  ],
];

/** A valid file with a few random changes. */
export function mutatedFile(seed: number): string {
  const random = new Random(seed);
  let text = random.chance(0.4) ? OTHER_SYNTAX : generateProgram(random.next(), { size: 8 }).text;
  for (let changes = 1 + Math.min(random.below(4), random.below(4)); changes > 0; changes--)
    text = mutate(text, random);
  return text;
}

function mutate(text: string, random: Random): string {
  // Most of the syntax is in the body.
  const from = random.chance(0.6) ? Math.max(0, text.indexOf("body:")) : 0;
  const at = from + random.below(text.length - from + 1);
  const form = random.below(20);
  if (form === 0) return text.slice(0, at);
  if (form < 6) return text.slice(0, at) + random.pick(FRAGMENTS) + text.slice(at + random.below(2));
  if (form < 9) return text.slice(0, at) + text.slice(at + 1 + random.below(12));
  const pieces = text.slice(from).split(form < 14 ? /(?<=\n)/ : /\b/);
  const [target, source] = [random.below(pieces.length), random.pick(pieces)];
  const replacement = random.pick([[], [source], [source, pieces[target]]]);
  return text.slice(0, from) + pieces.toSpliced(target, 1, ...replacement).join("");
}

/**
 * What is wrong with how any text is handled: it must be read or refused with a `MirError`, and what was read must
 * print as text that reads as the same. With `allocates`, allocation too must succeed or refuse.
 */
export function faultInReading(text: string, allocates = false): string | undefined {
  let printed: string | undefined;
  try {
    printed = printMir(parseMir(text));
    if (printMir(parseMir(printed)) !== printed) return "what was printed reads as something else";
    printed = undefined;
    if (allocates) allocate(text, { verify: true });
    return undefined;
  } catch (error) {
    if (!(error instanceof MirError)) return describeError(error);
    return printed === undefined ? undefined : `what was printed cannot be read: ${error.message}`;
  }
}
