#pragma once

// What ssara answers. packages/cli/src/plugin/protocol.ts describes each field, and wire.ts the bytes.

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ssara {

struct Message {
  std::string Text;
  bool IsError = false;
  std::optional<int64_t> Origin;
};

struct SlotAccess {
  int Slot, Offset, Bits;
  bool IsStore;
};

/// A place in NewFunction::Names.
using NameNumber = unsigned;

struct NewOperand {
  enum { Number, Text, Register } Kind;
  /// The number itself, or the name of anything else.
  int Value;
  int Flags = 0, TiedTo = -1;
};

struct NewInstruction {
  NameNumber Opcode;
  llvm::SmallVector<NewOperand, 6> Operands;
  std::optional<int64_t> Origin;
  bool IsOrigin = false, IsLikeOrigin = false, IsBundled = false;
  std::vector<SlotAccess> SlotAccesses;
};

struct NewBlock {
  int Number;
  std::vector<int> Successors;
  std::vector<NameNumber> LiveIns;
  std::vector<NewInstruction> Instructions;
};

struct NewFunction {
  std::string Fields;
  std::map<std::string, std::string> Attributes;
  std::vector<std::string> Names;
  std::vector<NewBlock> Blocks;
  std::vector<std::vector<int>> JumpTables;
};

struct Reply {
  std::string Fault;
  std::vector<Message> Messages;
  std::vector<std::vector<std::string>> Remark;
  std::optional<NewFunction> Function;
};

llvm::Expected<Reply> readReply(llvm::StringRef Bytes);

} // namespace ssara
