#include "stated-attributes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instruction.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace ssara {
namespace {

constexpr StringLiteral DynamicLds = "ssara-dynamic-lds";
/// The fields of an entry of llvm.global.annotations.
enum { Annotated = 0, Text = 1, Arguments = 4 };

/// The one integer that follows an annotation's text, or nothing.
std::string argumentOf(const Constant &Entry) {
  const auto *List = dyn_cast<GlobalVariable>(Entry.getOperand(Arguments)->stripPointerCasts());
  if (!List || !List->hasInitializer() || List->getInitializer()->getAggregateElement(1U))
    return "";
  const auto *Number = dyn_cast_or_null<ConstantInt>(List->getInitializer()->getAggregateElement(0U));
  return Number ? toString(Number->getValue(), 10, true) : "";
}

/// What `annotate("ssara-dynamic-lds", BYTES)` or `annotate("ssara-dynamic-lds=BYTES")` says.
std::optional<std::string> annotatedSize(const Function &F) {
  const GlobalVariable *All = F.getParent()->getNamedGlobal("llvm.global.annotations");
  if (!All || !All->hasInitializer())
    return std::nullopt;
  for (const Use &Element : reverse(All->getInitializer()->operands())) {
    const auto &Entry = *cast<Constant>(Element);
    StringRef Words;
    if (Entry.getNumOperands() <= Arguments || Entry.getOperand(Annotated)->stripPointerCasts() != &F ||
        !getConstantStringInfo(Entry.getOperand(Text), Words))
      continue;
    if (auto [Name, Size] = Words.split('='); Name == DynamicLds)
      return Words.contains('=') ? Size.str() : argumentOf(Entry);
  }
  return std::nullopt;
}

bool isUsedIn(const GlobalVariable &Variable, const Function &F) {
  for (SmallVector<const User *> Open(Variable.users()); !Open.empty();) {
    const User *Each = Open.pop_back_val();
    if (const auto *Instr = dyn_cast<Instruction>(Each); Instr && Instr->getFunction() == &F)
      return true;
    if (isa<ConstantExpr>(Each))
      append_range(Open, Each->users());
  }
  return false;
}

/// OpenCL passes it as a parameter, and HIP declares an array without a size.
bool hasDynamicLds(const Function &F) {
  auto IsLds = [](const Value &Pointer) {
    return Pointer.getType()->isPointerTy() && Pointer.getType()->getPointerAddressSpace() == AMDGPUAS::LOCAL_ADDRESS;
  };
  return any_of(F.args(), IsLds) || any_of(F.getParent()->globals(), [&](const GlobalVariable &Variable) {
           return IsLds(Variable) && Variable.hasExternalLinkage() && Variable.getValueType()->isEmptyTy() &&
                  isUsedIn(Variable, F);
         });
}

} // namespace

std::map<std::string, std::string> statedAttributesOf(const Function &F) {
  if (F.getCallingConv() != CallingConv::AMDGPU_KERNEL || F.hasFnAttribute(DynamicLds))
    return {};
  if (std::optional<std::string> Size = annotatedSize(F))
    return {{DynamicLds.str(), *Size}};
  if (hasDynamicLds(F))
    return {{DynamicLds.str(), "unknown"}};
  return {};
}

} // namespace ssara
