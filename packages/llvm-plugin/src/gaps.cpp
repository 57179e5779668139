#include "gaps.h"

#include "llvm/CodeGen/MachineInstrBundle.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;

namespace ssara {

Gaps::Gaps(const MachineFunction &MF, const LiveIntervals &Intervals) : MRI(&MF.getRegInfo()), LIS(&Intervals) {
  for (unsigned Index = 0; Index < MRI->getNumVirtRegs(); ++Index) {
    Register Reg = Register::index2VirtReg(Index);
    if (MRI->reg_nodbg_empty(Reg) || !LIS->hasInterval(Reg))
      continue;
    const LiveInterval &Interval = LIS->getInterval(Reg);
    if (!Interval.hasSubRanges()) {
      findAtJoins(Interval, Reg, MRI->getMaxLaneMaskForVReg(Reg));
      continue;
    }
    for (const LiveInterval::SubRange &Range : Interval.subranges())
      findAtJoins(Range, Reg, Range.LaneMask);
    findAtUses(Interval);
  }
}

ArrayRef<Gaps::Part> Gaps::at(const MachineBasicBlock &Block, const MachineInstr *Instr) const {
  auto Found = Parts.find({&Block, Instr});
  return Found == Parts.end() ? ArrayRef<Part>() : ArrayRef<Part>(Found->second);
}

void Gaps::findAtJoins(const LiveRange &Range, Register Reg, LaneBitmask Lanes) {
  for (const VNInfo *Value : Range.vnis()) {
    if (Value->isUnused() || !Value->isPHIDef())
      continue;
    for (const MachineBasicBlock *From : LIS->getMBBFromIndex(Value->def)->predecessors()) {
      auto End = From->getFirstTerminator();
      const MachineInstr *Place = End == From->end() ? nullptr : &*End;
      // A gap can be stated only before the terminators, so they must not need the lanes.
      if (!Range.overlaps(Place ? LIS->getInstructionIndex(*Place) : LIS->getMBBEndIdx(From).getPrevSlot(),
                          LIS->getMBBEndIdx(From)))
        add(*From, Place, Reg, Lanes);
    }
  }
}

void Gaps::findAtUses(const LiveInterval &Interval) {
  Register Reg = Interval.reg();
  for (const MachineOperand &Use : MRI->use_nodbg_operands(Reg)) {
    const MachineInstr &Head = *getBundleStart(Use.getParent()->getIterator());
    if (!Use.readsReg() || Head.isTerminator())
      continue;
    LaneBitmask Read = Use.getSubReg() ? MRI->getTargetRegisterInfo()->getSubRegIndexLaneMask(Use.getSubReg())
                                       : MRI->getMaxLaneMaskForVReg(Reg);
    SlotIndex At = LIS->getInstructionIndex(Head);
    for (const LiveInterval::SubRange &Range : Interval.subranges())
      if ((Range.LaneMask & Read).any() && !Range.empty() && !Range.liveAt(At))
        add(*Head.getParent(), &Head, Reg, Range.LaneMask);
  }
}

void Gaps::add(const MachineBasicBlock &Block, const MachineInstr *Instr, Register Reg, LaneBitmask Lanes) {
  SmallVector<unsigned> Indices;
  LaneBitmask All = MRI->getMaxLaneMaskForVReg(Reg);
  if ((All & ~Lanes).none())
    Indices.push_back(0);
  else if (!MRI->getTargetRegisterInfo()->getCoveringSubRegIndexes(MRI->getRegClass(Reg), Lanes & All, Indices))
    return;
  for (unsigned Index : Indices)
    Parts[{&Block, Instr}].push_back({Reg, Index});
}

} // namespace ssara
