#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/IR/ModuleSlotTracker.h"

namespace ssara {

/// Numbers the texts of one function: the operands that ssara only carries along, flags, memory operands and labels.
/// An operand's text is in MIR's syntax, but need just tell it apart, since its number is what comes back. Nothing of
/// the module is numbered, which would take its whole size for each function.
class TextWriter {
public:
  explicit TextWriter(const llvm::MachineFunction &MF);

  /// The empty text has the number 0.
  int numberOf(llvm::StringRef Text);
  int numberOfOperand(const llvm::MachineInstr &Instr, unsigned Index);
  int numberOfFlags(const llvm::MachineInstr &Instr);
  int numberOfAnnotations(const llvm::MachineInstr &Instr);
  int numberOfMemory(const llvm::MachineInstr &Instr);

  /// Each text with a zero byte after it.
  llvm::StringRef all() const { return All; }
  /// By the number of a text, the operand that it stands for.
  llvm::ArrayRef<std::optional<llvm::MachineOperand>> operands() const { return Operands; }

private:
  void writeOperand(llvm::raw_ostream &OS, const llvm::MachineInstr &Instr, unsigned Index);
  void writeMask(llvm::raw_ostream &OS, const uint32_t *Mask);
  void writeMemory(llvm::raw_ostream &OS, const llvm::MachineMemOperand &Memory);
  unsigned serialOf(const void *Thing) { return Serials.try_emplace(Thing, Serials.size()).first->second; }

  const llvm::MachineFunction &MF;
  const llvm::TargetRegisterInfo &TRI;
  llvm::ModuleSlotTracker NoSlots{nullptr};
  llvm::SmallVector<llvm::StringRef> SyncScopes;
  llvm::DenseMap<const void *, unsigned> Serials;

  std::string All;
  llvm::StringMap<int> Numbers;
  std::vector<std::optional<llvm::MachineOperand>> Operands;
  /// The texts that are the most frequent, or the longest, are written once. One mask can take 50 kB.
  int NoRegister;
  llvm::DenseMap<const uint32_t *, int> Masks;
};

} // namespace ssara
