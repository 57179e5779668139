import { def, type Part, use, type Writer, whole } from "./writer.js";

const STACK = "implicit-def dead $scc, implicit-def $sgpr32, implicit $sgpr32";

/** Code that runs on all threads, as for a scan. It may make a call, with a tuple as the argument. */
export function wholeWave(w: Writer): void {
  const { random, machine } = w;
  const exec = machine.waveSize === 32 ? "$exec_lo" : "$exec";
  const dwords = random.pick([1, 2]);
  const sources = Array.from({ length: dwords }, () => w.input("vgpr", 1));
  const scalar = w.input("sgpr", 1);
  const saved = w.fresh("sgpr", machine.waveSize / 32, {
    className: machine.waveSize === 32 ? "sreg_32_xm0_xexec" : "sreg_64_xexec",
    isPrivate: true,
  });
  const own = (size: number): Part => {
    w.wholeWaveDwords += size;
    return w.fresh("vgpr", size, { isPrivate: true });
  };
  const { value } = own(dwords);
  w.emit`${saved} = ENTER_STRICT_WWM -1, implicit-def $exec, implicit-def $scc, implicit $exec`;
  for (const [first, source] of sources.entries()) {
    const piece: Part = { value, first, dwords: 1, def: first === 0 && dwords > 1 ? "undef" : "plain" };
    w.emit`${piece} = V_SET_INACTIVE_B32 0, ${source}, 0, 0, undef ${use(saved)}, implicit $exec`;
  }
  const sum = own(1);
  const makesCall = random.chance(0.5);
  if (makesCall) {
    const callee = w.fresh("sgpr", 2, { className: "sreg_64", isPrivate: true });
    const names = [dwords > 1 ? "$vgpr0_vgpr1" : "$vgpr0"];
    if (machine.hasScratchDescriptor) names.push("$sgpr0_sgpr1_sgpr2_sgpr3");
    w.makesCalls = w.callsInWholeWave = true;
    w.emit`ADJCALLSTACKUP 0, 0, ${STACK}`;
    w.emit`${callee} = SI_PC_ADD_REL_OFFSET target-flags(amdgpu-rel32-lo) @callee, target-flags(amdgpu-rel32-hi) @callee, implicit-def dead $scc`;
    w.emit`${names[0]} = COPY ${whole(value)}`;
    w.emit`dead $sgpr30_sgpr31 = SI_CALL ${use(callee)}, @callee, csr_amdgpu, implicit ${names.join(", implicit ")}, implicit-def $vgpr0`;
    w.emit`${sum} = COPY $vgpr0`;
  } else w.emit`${sum} = V_MOV_B32_e32 ${{ value, first: dwords - 1, dwords: 1 }}, implicit $exec`;
  const other = random.chance(0.5) ? { value, first: 0, dwords: 1 } : use(sum);
  w.emit`${def(sum)} = V_MAD_U32_U24_e64 ${scalar}, ${other}, ${use(sum)}, 0, implicit $exec`;
  if (random.chance(0.3)) {
    const late = own(1);
    w.wholeWaveDwords += sources[0].value.dwords;
    w.emit`${late} = V_SET_INACTIVE_B32 0, ${sources[0]}, 0, 0, undef ${use(saved)}, implicit $exec`;
    w.emit`${def(sum)} = V_ADD_U32_e64 ${use(late)}, ${use(sum)}, 0, implicit $exec`;
  }
  w.emit`${exec} = EXIT_STRICT_WWM ${use(saved)}`;
  if (makesCall) w.emit`ADJCALLSTACKDOWN 0, 0, ${STACK}`;
  w.emit`${{ ...w.fresh("vgpr", 1), def: "early-clobber" }} = V_MOV_B32_e32 ${use(sum)}, implicit $exec`;
}
