import { expect, test } from "vitest";
import { assigned, def, lines, pair, use } from "../testing/assigned.js";

/** With two registers, the pair is read in both orders, so one of the reads must move its parts. */
const BOTH_ORDERS = lines(pair("%ab", "%a", "%b"), use("%ab"), pair("%ba", "%b", "%a"), use("%ba"));
const opcodesOf = ({ code }) => code.map((line) => /bb\.\d:|[A-Z]\w+/.exec(line)[0]).filter((word) => word !== "S_NOP");

test("a value that moved in a block is back in its home before the branch", () => {
  const loop = ["bb.1:", BOTH_ORDERS, "S_CBRANCH_SCC1 %bb.1, implicit undef $scc", "bb.2:", "S_ENDPGM 0"];
  expect(opcodesOf(assigned(lines("bb.0:", def("%a"), def("%b"), ...loop), 2))).toEqual([
    "bb.0:",
    "bb.1:",
    "V_SWAP_B32",
    "V_SWAP_B32",
    "S_CBRANCH_SCC1",
    "bb.2:",
    "S_ENDPGM",
  ]);
});

test("and before the mask changes, where the threads that were off expect it", () => {
  const body = lines(
    "bb.0:",
    def("%a"),
    def("%b"),
    def("%some", "sreg_64"),
    "%all:sreg_64 = S_AND_SAVEEXEC_B64 %some, implicit-def $exec, implicit-def $scc, implicit $exec",
    BOTH_ORDERS,
    "$exec = S_OR_B64 $exec, %all, implicit-def $scc",
    use("%a", "%b"),
  );
  expect(opcodesOf(assigned(body, 2))).toEqual(["bb.0:", "S_AND_SAVEEXEC_B64", "V_SWAP_B32", "V_SWAP_B32", "S_OR_B64"]);
});

test("the copy for a PHI goes before the branch, with no new block, if the other edge is not harmed", () => {
  const body = lines(
    "bb.0:",
    def("%a"),
    "S_CBRANCH_SCC1 %bb.2, implicit undef $scc",
    "bb.1:",
    def("%b"),
    "bb.2:",
    "%p:vgpr_32 = PHI %a, %bb.0, %b, %bb.1",
    use("%p", "%a"),
  );
  expect(opcodesOf(assigned(body, 4))).toEqual(["bb.0:", "COPY", "S_CBRANCH_SCC1", "bb.1:", "bb.2:"]);
});

test("an input that is undefined on an edge gets an IMPLICIT_DEF there, and no move", () => {
  const body = lines(
    "bb.0:",
    "S_CBRANCH_SCC1 %bb.2, implicit undef $scc",
    "bb.1:",
    def("%b"),
    "bb.2:",
    "%p:vgpr_32 = PHI undef %none:vgpr_32, %bb.0, %b, %bb.1",
    use("%p"),
  );
  expect(opcodesOf(assigned(body, 4))).toEqual(["bb.0:", "IMPLICIT_DEF", "S_CBRANCH_SCC1", "bb.1:", "bb.2:"]);
});
