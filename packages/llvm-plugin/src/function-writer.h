#pragma once

#include "gaps.h"
#include "text-writer.h"

#include <string>
#include <vector>

namespace ssara {

/// Writes a function as columns of integers, and remembers what a reply may refer to.
/// packages/cli/src/plugin/decoder.ts reads them.
class FunctionWriter {
public:
  explicit FunctionWriter(llvm::MachineFunction &Function) : MF(Function), Texts(Function) {}

  /// The sections for the function as it is now. Each gap becomes an IMPLICIT_DEF, in them alone.
  std::string write(const Gaps &Undefined);

  const TextWriter &texts() const { return Texts; }

  /// The blocks and the instructions that were written last, with null for each gap.
  llvm::ArrayRef<llvm::MachineBasicBlock *> blocks() const { return Blocks; }
  llvm::ArrayRef<llvm::MachineInstr *> instructions() const { return Instructions; }

  /// The instruction at this position. Null for a gap, or if there is no such position.
  llvm::MachineInstr *instructionAt(uint64_t Position) const {
    return Position < Instructions.size() ? Instructions[Position] : nullptr;
  }

private:
  llvm::MachineFunction &MF;
  TextWriter Texts;
  std::vector<llvm::MachineBasicBlock *> Blocks;
  std::vector<llvm::MachineInstr *> Instructions;
};

} // namespace ssara
