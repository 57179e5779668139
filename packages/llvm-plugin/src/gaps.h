#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/CodeGen/LiveIntervals.h"

namespace ssara {

/// The lanes that LLVM's live intervals know to be undefined, though a definition seems to reach them. The coalescer
/// leaves such a gap, and no IMPLICIT_DEF, where a PHI's input was poison.
class Gaps {
public:
  /// A register, and a subregister index or 0.
  using Part = std::pair<llvm::Register, unsigned>;

  Gaps() = default;
  Gaps(const llvm::MachineFunction &MF, const llvm::LiveIntervals &LIS);

  /// What is undefined just before the instruction or, without one, at the block's end.
  llvm::ArrayRef<Part> at(const llvm::MachineBasicBlock &Block, const llvm::MachineInstr *Instr) const;

private:
  void findAtJoins(const llvm::LiveRange &Range, llvm::Register Reg, llvm::LaneBitmask Lanes);
  void findAtUses(const llvm::LiveInterval &Interval);
  void add(const llvm::MachineBasicBlock &Block, const llvm::MachineInstr *Instr, llvm::Register Reg,
           llvm::LaneBitmask Lanes);

  const llvm::MachineRegisterInfo *MRI = nullptr;
  const llvm::LiveIntervals *LIS = nullptr;
  llvm::DenseMap<std::pair<const llvm::MachineBasicBlock *, const llvm::MachineInstr *>, llvm::SmallVector<Part, 2>>
      Parts;
};

} // namespace ssara
