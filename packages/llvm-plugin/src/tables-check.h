#pragma once

#include "settings.h"

#include "llvm/Target/TargetMachine.h"

namespace ssara {

/// Whether the anchor is that of the machine's architecture.
bool isAnchorOf(const Anchor &Place, const llvm::TargetMachine &Machine);

/// Ends the compiler if ssara's tables of that architecture came from another LLVM.
void checkTables(const Anchor &Place, const llvm::TargetMachine &Machine);

} // namespace ssara
