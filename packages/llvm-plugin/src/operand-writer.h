#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/Support/JSON.h"

namespace ssara {

/// Writes operands in MIR's syntax. ssara only carries most kinds along, so their text need just tell them apart, and
/// is looked up on the way back. Nothing of the module is numbered, which would take its whole size for each function.
class OperandWriter {
public:
  explicit OperandWriter(const llvm::MachineFunction &MF);

  void write(llvm::raw_ostream &OS, const llvm::MachineInstr &Instr, unsigned Index, bool ShowsTies);
  void writeRegister(llvm::raw_ostream &OS, llvm::Register Reg, unsigned Subregister);
  void writeMemory(llvm::raw_ostream &OS, const llvm::MachineMemOperand &Memory);

  /// The operand that was written so, unless it was a register, a number, a block or a frame object.
  const llvm::MachineOperand *find(llvm::StringRef Text) const;

  /// What the short names of register masks stand for. One mask can take 50 kB, and serve many calls.
  const llvm::json::Object &masks() const { return Masks; }

private:
  void writeOpaque(llvm::raw_ostream &OS, const llvm::MachineOperand &Operand);
  void writeMask(llvm::raw_ostream &OS, const uint32_t *Mask);
  unsigned numberOf(const void *Thing) { return Numbers.try_emplace(Thing, Numbers.size()).first->second; }

  const llvm::MachineFunction &MF;
  const llvm::TargetRegisterInfo &TRI;
  llvm::ModuleSlotTracker NoSlots{nullptr};
  llvm::SmallVector<llvm::StringRef> SyncScopes;
  llvm::DenseMap<const void *, unsigned> Numbers;
  llvm::StringMap<llvm::MachineOperand> Written;
  llvm::json::Object Masks;
};

} // namespace ssara
