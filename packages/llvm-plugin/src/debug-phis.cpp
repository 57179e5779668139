#include "debug-phis.h"

#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace ssara {

DebugPhis::DebugPhis(MachineFunction &Function, const LiveIntervals &Intervals) : MF(Function) {
  const MCInstrDesc &Desc = MF.getSubtarget().getInstrInfo()->get(TargetOpcode::DBG_PHI);
  for (const auto &[Number, Place] : MF.DebugPHIPositions) {
    MachineBasicBlock &Block = *Place.MBB;
    if (!Place.Reg.isVirtual() || !Intervals.hasInterval(Place.Reg) ||
        !Intervals.isLiveInToMBB(Intervals.getInterval(Place.Reg), &Block))
      continue;
    MachineInstr *Instr =
        BuildMI(Block, Block.SkipPHIsAndLabels(Block.begin()), DebugLoc(), Desc).addReg(Place.Reg).addImm(Number);
    Instr->getOperand(0).setSubReg(Place.SubReg);
    Added.push_back(Instr);
  }
}

void DebugPhis::settle(bool IsRewritten) {
  if (IsRewritten)
    MF.DebugPHIPositions.clear();
  else
    for (MachineInstr *Instr : Added)
      Instr->eraseFromParent();
}

} // namespace ssara
