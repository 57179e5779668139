#pragma once

#include "llvm/CodeGen/MIRParser/MIParser.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

#include <functional>
#include <optional>
#include <vector>

namespace ssara {

/// Finds the number that a name has in one of LLVM's tables. It reads only as far as it must, and
/// copies nothing: MIR's parser takes longer to copy AMDGPU's names than LLVM takes to compile a small kernel.
class NameIndex {
public:
  NameIndex(unsigned Size, bool IgnoresCase, std::function<llvm::StringRef(unsigned)> NameOf);

  std::optional<unsigned> find(llvm::StringRef Name);

  /// Reads the table up to this number now, so that a later search need not.
  void readUpTo(unsigned Number) { find(Table(Number)); }

private:
  unsigned &bucketOf(llvm::StringRef Name);
  bool isSame(llvm::StringRef A, llvm::StringRef B) const { return IsCaseBlind ? A.equals_insensitive(B) : A == B; }

  std::function<llvm::StringRef(unsigned)> Table;
  /// Chains of numbers. Each is stored plus one, so that zero ends a chain.
  std::vector<unsigned> Buckets, Next;
  unsigned Count;
  bool IsCaseBlind;
};

/// The names of a target. Opcodes and registers have the same numbers on all of its processors.
class TargetNames {
public:
  explicit TargetNames(const llvm::TargetSubtargetInfo &Subtarget);

  /// Reads as far as the reply about this function is likely to need.
  void readAheadFor(const llvm::MachineFunction &MF);

  /// Has the parser of function info copy the names of all registers now.
  void readAheadForFunctionInfo() {
    llvm::Register Unused;
    parsing().getRegisterByName("noreg", Unused);
  }

  /// MIR writes registers in lower case. Opcodes may differ in case alone, as ST_Fp32m and ST_FP32m do.
  NameIndex Opcodes, Registers;

  /// For the target's function info, which only its own parser can read.
  llvm::PerTargetMIParsingState &parsing() { return Parsing ? *Parsing : Parsing.emplace(Machine); }

private:
  const llvm::TargetSubtargetInfo &Machine;
  std::optional<llvm::PerTargetMIParsingState> Parsing;
};

} // namespace ssara
