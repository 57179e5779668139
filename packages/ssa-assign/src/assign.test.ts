import { expect, test } from "vitest";
import { assignPass, chooseBanksPass, chooseFormsPass } from "./index.js";
import { assigned, def, each, lines, pair, use } from "./testing/assigned.js";

test("the parts of a tuple are defined in place, and aligned where they must be", () => {
  const body = lines(
    "bb.0:",
    def("%k"),
    def("%b"),
    def("%a"),
    pair("%t", "%a", "%b", "vreg_64_align2"),
    use("%t", "%k"),
  );
  const { code, moves } = assigned(body, 3, "gfx90a");
  expect([code.at(-1), moves]).toEqual(["S_NOP 0, implicit $vgpr0_vgpr1, implicit $vgpr2", 0]);
});

test("with no register free, a tuple is reversed by a swap", () => {
  const { code, moves } = assigned(
    lines("bb.0:", def("%t", "vreg_64"), pair("%u", "%t.sub1", "%t.sub0"), use("%u")),
    2,
  );
  expect([moves, code[2]]).toEqual([1, expect.stringContaining("V_SWAP_B32")]);
});

test("a tied input that lives on is copied, and one that ends is not", () => {
  const mac = "%r:vgpr_32 = V_MAC_F32_e32 %a, %a, %b, implicit $mode, implicit $exec";
  expect(assigned(lines("bb.0:", def("%a"), def("%b"), mac, use("%r")), 2).moves).toBe(0);
  expect(assigned(lines("bb.0:", def("%a"), def("%b"), mac, use("%r", "%b", "%a")), 3).moves).toBe(1);
});

test("an early clobber shares no register with an input that ends", () => {
  const body = lines("bb.0:", def("%a"), "S_NOP 0, implicit-def early-clobber %r:vgpr_32, implicit %a", use("%r"));
  expect(new Set(assigned(body, 2).code[2].match(/vgpr\d/g)).size).toBe(2);
  expect(() => assigned(body, 1)).toThrow(/1 more vgpr registers are needed than the budget of 1/);
});

test("a value steps aside for fixed registers that leave it no place for all its life", () => {
  const fixed = (name) => `S_NOP 0, implicit-def ${name}\n${use(name)}`;
  expect(assigned(lines("bb.0:", def("%a"), fixed("$vgpr0"), fixed("$vgpr1"), use("%a")), 2).moves).toBe(1);
});

test("copies to and from fixed registers vanish", () => {
  const { code } = assigned(
    lines("bb.0:", "liveins: $vgpr3", "%a:vgpr_32 = COPY $vgpr3", "$vgpr3 = COPY %a", use("$vgpr3")),
    8,
  );
  expect(code).toEqual(["bb.0:", "S_NOP 0, implicit $vgpr3"]);
});

test("PHIs that swap on a divergent loop's back edge move nothing on its exit edge", () => {
  const { code } = assigned(
    lines(
      "bb.0:",
      def("%a"),
      def("%b"),
      "%old:sreg_64 = COPY $exec",
      "bb.1:",
      "%p:vgpr_32 = PHI %a, %bb.0, %q, %bb.1",
      "%q:vgpr_32 = PHI %b, %bb.0, %p, %bb.1",
      def("%done", "sreg_64"),
      "$exec = S_ANDN2_B64_term $exec, %done, implicit-def $scc",
      "S_CBRANCH_EXECNZ %bb.1, implicit $exec",
      "bb.2:",
      "$exec = S_OR_B64 $exec, %old, implicit-def $scc",
      use("%p"),
      use("%q"),
      "S_ENDPGM 0",
    ),
    2,
  );
  expect(code.slice(-3)).toEqual(["bb.3:", expect.stringContaining("V_SWAP_B32"), "S_BRANCH %bb.1"]);
});

test("a saved mask is live in under its own name", () => {
  const { text } = assigned(lines("bb.0:", def("%m", "sreg_64"), "bb.1:", use("%m")), 2);
  expect(text).toMatch(/liveins: .*\$sgpr\d+_sgpr\d+/);
});

const WHOLE_WAVE = lines(
  "bb.0:",
  "%saved:sreg_64 = ENTER_STRICT_WWM -1, implicit-def $exec, implicit-def $scc, implicit $exec",
  "%w:vgpr_32 = V_MOV_B32_e32 0, implicit $exec",
  "$exec = EXIT_STRICT_WWM %saved",
  use("%w"),
  def("%later"),
  use("%later"),
);

test("a whole-wave value keeps its register to itself, even after its last use", () => {
  const { code, text } = assigned(WHOLE_WAVE, 4);
  expect([code.at(-3), code.at(-1)]).toEqual([use("$vgpr0"), use("$vgpr1")]);
  expect(text).toMatch(/wwmReservedRegs:.*vgpr0/);
  expect(() => assigned(WHOLE_WAVE, 4, "gfx900", [assignPass()])).toThrow(/run whole-wave first/);
});

test("a single whole-wave value lies within a tuple that is reserved anyway, and only the tuple is listed", () => {
  const body = WHOLE_WAVE.replace(
    "$exec = EXIT",
    lines(use("%w"), def("%t", "vreg_64"), use("%t"), def("%w"), "$exec = EXIT"),
  );
  const { text } = assigned(body, 3);
  expect(text.match(/wwmReservedRegs:.*/)[0].match(/vgpr\w+/g)).toEqual(["vgpr0_vgpr1"]);
});

test("a register that either bank can hold goes to the AGPRs only when the VGPRs are full", () => {
  // gfx908 keeps one VGPR of the budget for copies between AGPRs.
  const body = lines("bb.0:", def("%either", "av_64"), def("%v", "vreg_64"), use("%v", "%either"));
  expect(assigned(body, 5, "gfx908").code.at(-1)).not.toContain("agpr");
  expect(assigned(body, 3, "gfx908").code.at(-1)).toContain("$agpr0_agpr1");
});

test("an odd tuple that ends inside a wider result needs no gap of its own", () => {
  const body = lines(
    "bb.0:",
    def("%t", "vreg_160_align2"),
    "S_NOP 0, implicit-def %r:vreg_256_align2, implicit %t",
    use("%r"),
  );
  expect(assigned(body, 8, "gfx90a").moves).toBe(0);
});

test("long lives that each need an even register once are copied there, and leave the pairs free", () => {
  const aligned = "vreg_64_align2";
  const body = lines(
    "bb.0:",
    ...each(4, (at) => def(`%long${at}`)),
    "bb.1:",
    ...each(100, (at) => lines(def(`%p${at}`, aligned), def(`%q${at}`, aligned), use(`%p${at}`, `%q${at}`))),
    "S_CBRANCH_SCC1 %bb.1, implicit undef $scc",
    "bb.2:",
    ...each(4, (at) => lines(def(`%high${at}`), pair(`%t${at}`, `%long${at}`, `%high${at}`, aligned), use(`%t${at}`))),
  );
  const { code, moves } = assigned(body, 8, "gfx90a");
  const loop = code.slice(code.indexOf("bb.1:"), code.indexOf("bb.2:"));
  expect([loop.length, moves <= 4]).toEqual([302, true]);
});

test("so are scalars, in a bank that is nearly full", () => {
  const masks = each(22, (at) => `%mask${at}`);
  const body = lines(
    "bb.0:",
    ...each(48, (at) => def(`%long${at}`, "sreg_32")),
    "bb.1:",
    ...masks.map((name) => def(name, "sgpr_64")),
    ...each(300, (at) => use(masks[at % masks.length])),
    "S_CBRANCH_SCC1 %bb.1, implicit undef $scc",
    "bb.2:",
    ...each(48, (at) =>
      lines(def(`%high${at}`, "sreg_32"), pair(`%t${at}`, `%long${at}`, `%high${at}`, "sgpr_64"), use(`%t${at}`)),
    ),
  );
  const { code } = assigned(body, 8, "gfx942");
  expect(code.slice(code.indexOf("bb.1:"), code.indexOf("bb.2:"))).toHaveLength(324);
});

test("VCC holds a value without counting as a numbered register", () => {
  const names = Array.from({ length: 91 }, (_, at) => `%s${at}`);
  const body = lines("bb.0:", ...names.map((name) => def(name, "sreg_32")), ...names.map((name) => use(name)));
  const { text } = assigned(body, 8, "gfx942");
  expect([text.includes("$vcc_hi"), Math.max(...text.match(/(?<=\$sgpr)\d+/g).map(Number))]).toEqual([true, 93]);
});

test("tuples that cannot lie around the stack pointer may go above the best tier", () => {
  const body = lines(
    "bb.0:",
    def("%a", "sgpr_1024"),
    "S_NOP 0, implicit-def early-clobber %b:sgpr_1024, implicit %a",
    use("%b"),
  );
  expect(assigned(body, 8).text).toContain("$sgpr68_");
});

test("a loop that is bound by arithmetic gives up a wave that it would pay for in moves", () => {
  const product = (name, input) =>
    `${name}:vreg_64, dead ${name}c:sreg_64 = V_MAD_U64_U32_e64 ${input}, 3, 0, 0, implicit $exec`;
  const xor = (name, a, b) => `${name}:vgpr_32 = V_XOR_B32_e32 ${a}, ${b}, implicit $exec`;
  const round = (at) =>
    lines(
      product(`%p${at + 1}`, `%a${at}`),
      xor(`%b${at}`, `%p${at + 1}.sub1`, `%q${at}.sub0`),
      product(`%q${at + 1}`, `%b${at}`),
      xor(`%a${at + 1}`, `%q${at + 1}.sub1`, `%p${at}.sub0`),
    );
  const keys = each(28, (at) => `%key${at}`);
  const body = lines(
    "bb.0:",
    ...keys.map((name) => def(name)),
    "bb.1:",
    lines(def("%a0"), def("%p0", "vreg_64"), def("%q0", "vreg_64")),
    ...each(20, round),
    use("%a20", ...keys),
    "S_CBRANCH_SCC1 %bb.1, implicit undef $scc",
    "bb.2:",
    "S_ENDPGM 0",
  );
  expect(assigned(body, 64).moves).toBe(0);
});

test("an accumulator that is copied to a VGPR and back stays in its AGPR, though its first name lives on", () => {
  const body = lines(
    "bb.0:",
    def("%acc", "agpr_32"),
    "%via:vgpr_32 = COPY %acc, implicit $exec",
    "%back:agpr_32 = COPY %via",
    use("%back"),
    use("%acc"),
  );
  const { code } = assigned(body, 8, "gfx942", [chooseBanksPass(), chooseFormsPass(), assignPass()]);
  expect(code.slice(1)).toEqual(["S_NOP 0, implicit-def $agpr0", use("$agpr0"), use("$agpr0")]);
});
