#pragma once

#include "llvm/CodeGen/MachineFunction.h"

#include <string>

namespace ssara {

/// A MIR file for one function, without its body and its jump tables. The IR module has only the function's
/// declaration.
std::string headerOf(const llvm::MachineFunction &MF);

} // namespace ssara
