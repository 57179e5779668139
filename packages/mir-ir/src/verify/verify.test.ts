import { describe, expect, it } from "vitest";
import { verifyFunction } from "../index.js";
import { contextOf } from "../testing/machine.js";

const reasons = (body, fields = "tracksRegLiveness: true\n") =>
  verifyFunction(contextOf(body, fields)).map(({ reason }) => reason);

describe("the verifier", () => {
  it.each([
    [
      "a loop in SSA form",
      "bb.0:; %0:word = LI 0; bb.1:; %1:word = PHI %0, %bb.0, %2, %bb.1; %2:word = MAC %1, %0; BR %bb.1; bb.2:; RET",
    ],
    ["a partly defined tuple", "bb.0:; undef %0.sub0:pair = LI 0; PUT2 %0; RET"],
    ["undefined and debug reads", "bb.0:; PUT undef %0:word; PUT undef $r0; DBG_VALUE %0, $noreg; RET"],
    ["live-in, reserved and partly defined registers", "bb.0:; liveins: $r0; PUT $sp; PUT2 $d0; RET"],
    ["a block that is never left", "bb.0:; successors:; PUT $sp; bb.1:; RET"],
    ["a smaller class than the operand's", "bb.0:; %0:low = LI 1; PUT %0; RET"],
  ])("accepts %s", (_name, body) => expect(reasons(body)).toEqual([]));

  it.each([
    ["bb.0:; NOPE", "NOPE is not an opcode of test"],
    ["bb.0:; PUT $r9", "test has no register $r9"],
    ["bb.0:; %0:huge = LI 1", "%0 has the class huge, which test cannot allocate"],
    ["bb.0:; PUT %0.sub1_sub2:quad", "the class quad has no subregister sub1_sub2"],
    ["bb.0:; ST $sp, %stack.0", "there is no %stack.0"],
    ["bb.0:; %0:word = LI 1; PUTLOW %0", "operand 0 of PUTLOW must be in the class low"],
    ["bb.0:; %0:word = LI", "LI takes 1 definitions and 1 uses, not 1 and 0"],
    ["bb.0:; CMP $r0", "CMP needs the operand implicit-def $flags"],
    ["bb.0:; liveins: $d0; $r0 = MAC $r1, $r0", "$r0 and $r1 are tied, so they must be one register"],
    ["bb.0:; liveins: $r1; $d0 = WIDEN $r1", "$d0 is written early, but shares a register with the input $r1"],
    ["bb.0:; RET; $r0 = LI 1", "other instructions follow this terminator"],
    ["bb.0:; successors: %bb.1; BR %bb.2; bb.1:; RET; bb.2:; RET", "bb.2 is not among the block's successors"],
    [
      "bb.0:; successors: %bb.2; BR %bb.2; bb.1:; RET; bb.2:; RET",
      "bb.0 can fall into bb.1, which is not among its successors",
    ],
    ["bb.0:; BR %bb.0", "bb.0 can fall off the end of the function"],
    [
      "bb.0:; successors: %bb.1, %bb.2; bb.1:; RET; bb.2:; RET",
      "bb.0 lists the successor bb.2, but neither branches nor falls to it",
    ],
    ["bb.0:; %0:word = LI 1; BR %bb.2; bb.1:; bb.2:; %1:word = PHI %0, %bb.0; RET", "the PHI has no input for bb.1"],
    ["bb.0:; %0:word = LI 1; bb.1:; %1:word = PHI %0, %bb.0, %0, %bb.1; RET", "bb.1 is not a predecessor"],
    ["bb.0:; %0:word = LI 1; bb.1:; %1:pair = PHI %0, %bb.0; RET", "operand 1 and the PHI's result differ in size"],
    [
      "bb.0:; %0:word = LI 1; bb.1:; PUT %0; %1:word = PHI %0, %bb.0; RET",
      "a PHI must come before all other instructions of its block",
    ],
    ["bb.0:; PUT %0:word; RET", "%0 is read, but it is never defined"],
    [
      "bb.0:; BR %bb.2; bb.1:; %0:word = LI 1; bb.2:; PUT %0; RET",
      "%0 is read, but its definition does not dominate this use",
    ],
    [
      "bb.0:; BR %bb.2; bb.1:; %0:word = LI 1; %0 = LI 2; bb.2:; PUT %0; RET",
      "%0 is read, but some path reaches this use without defining it",
    ],
    [
      "bb.0:; liveins: $d0; CALL csr_CALL, implicit $r0, implicit-def $r0; PUT $r1; RET",
      "$r1 is read, but it is not live into the block and holds no value here",
    ],
  ])("rejects %s", (body, reason) => expect(reasons(body)).toEqual([reason]));

  it("holds a function to the SSA form that it states", () => {
    const body = "bb.0:; %0:word = LI 1; %0 = LI 2; RET";
    expect(reasons(body, "isSSA: true\n")).toEqual(["%0 is defined twice, but the function states SSA form"]);
    expect(reasons(body, "isSSA: false\n")).toEqual([]);
  });

  it("names the PHI that reads what its edge lacks", () => {
    const [fault] = verifyFunction(
      contextOf("bb.0:; BR %bb.2; bb.1:; %0:word = LI 1; bb.2:; %1:word = PHI %0, %bb.0, %0, %bb.1; RET"),
    );
    expect(fault.message).toMatch(/^in f, bb.2: .*\n {2}%1:word = PHI/);
    expect(fault.line).toBe(9);
  });

  it("stops at fifty faults", () => expect(reasons(`bb.0:${"; NOPE".repeat(80)}`)).toHaveLength(50));
});
