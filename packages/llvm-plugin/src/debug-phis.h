#pragma once

#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace ssara {

/// LLVM keeps the places of the PHIs that debug values refer to beside the code, by virtual register, and has its own
/// allocators follow them. For as long as ssara has the function, they are instructions.
class DebugPhis {
public:
  DebugPhis(llvm::MachineFunction &MF, const llvm::LiveIntervals &Intervals);

  /// Leaves them in the code if that was rewritten, and otherwise takes them out again.
  void settle(bool IsRewritten);

private:
  llvm::MachineFunction &MF;
  std::vector<llvm::MachineInstr *> Added;
};

} // namespace ssara
