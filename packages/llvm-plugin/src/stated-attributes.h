#pragma once

#include "llvm/IR/Function.h"

#include <map>
#include <string>

namespace ssara {

/// What the rest of the module says of a function, as attributes that the function does not have yet.
std::map<std::string, std::string> statedAttributesOf(const llvm::Function &F);

} // namespace ssara
