#pragma once

#include "gaps.h"
#include "operand-writer.h"

#include <string>
#include <vector>

namespace ssara {

/// Writes a function as a MIR file of its own, and remembers what a reply may refer to.
class FunctionWriter {
public:
  explicit FunctionWriter(llvm::MachineFunction &Function) : MF(Function), Operands(Function) {}

  /// The function as it is now. Each gap becomes an IMPLICIT_DEF, in the text alone.
  std::string write(const Gaps &Undefined);

  const OperandWriter &operands() const { return Operands; }

  /// The instructions of the last text, with null for each gap.
  llvm::ArrayRef<llvm::MachineInstr *> instructions() const { return Instructions; }

  /// The instruction at this position in the last text. Null for a gap, or if there is no such position.
  llvm::MachineInstr *instructionAt(uint64_t Position) const {
    return Position < Instructions.size() ? Instructions[Position] : nullptr;
  }

  /// The positions of the gaps in the last text.
  llvm::json::Array gapPositions() const;

private:
  void writeBlockHeader(llvm::raw_ostream &OS, const llvm::MachineBasicBlock &Block);
  void writeGaps(llvm::raw_ostream &OS, llvm::ArrayRef<Gaps::Part> Parts);
  void writeInstruction(llvm::raw_ostream &OS, const llvm::MachineInstr &Instr);

  llvm::MachineFunction &MF;
  OperandWriter Operands;
  std::vector<llvm::MachineInstr *> Instructions;
};

} // namespace ssara
