#pragma once

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/Support/raw_ostream.h"

namespace ssara {

/// Writes a MIR file for one function, up to its `body:`. The IR module has only the function's declaration.
void writeHeader(llvm::raw_ostream &OS, const llvm::MachineFunction &MF);

} // namespace ssara
