#pragma once

#include "llvm/CodeGen/MachineInstr.h"
#include "llvm/Support/JSON.h"

namespace ssara {

/// The source locations and variables of these instructions, of which some may be null, for a report. It holds only the
/// metadata that they lead to, without types or the source's text, so its size does not depend on the module.
llvm::json::Object describeSource(const llvm::MachineFunction &MF, llvm::ArrayRef<llvm::MachineInstr *> Instructions);

} // namespace ssara
