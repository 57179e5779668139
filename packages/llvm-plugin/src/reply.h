#pragma once

// What ssara answers. packages/cli/src/plugin/protocol.ts describes each field, and encoder.ts writes the columns.

#include "packet.h"

#include "llvm/Support/Error.h"

#include <map>
#include <optional>

namespace ssara {

struct Message {
  std::string Text;
  bool IsError = false;
  std::optional<int64_t> Origin;
};

struct NewBlock {
  /// Its position among the blocks that were sent. A new block's is beyond them.
  unsigned Id;
  unsigned EndInstruction;
  llvm::SmallVector<unsigned, 2> Successors;
  /// A place in NewFunction::RegisterNames, and lanes.
  llvm::SmallVector<std::pair<unsigned, uint64_t>> LiveIns;
};

struct SlotAccess {
  unsigned Instruction;
  int Slot, Offset, Bits;
  bool IsStore;
  /// The name of a flag of the target's, or empty.
  llvm::StringRef TargetFlag;
};

/// It points into the reply's bytes. Every number in it is known to lie within the list that it indexes.
struct NewFunction {
  enum InstructionBit { IsOrigin = 1, IsLikeOrigin = 2, IsBundled = 4 };

  std::map<std::string, std::string> Attributes;
  bool KeepsOrder = false;
  llvm::StringRef Fields;
  std::vector<llvm::StringRef> OpcodeNames, RegisterNames;
  /// Their numbers follow those of the texts that were sent.
  std::vector<llvm::StringRef> Texts;
  Words Forms, Values;
  /// By an operand's row, the index of the definition that it is tied to, unless its opcode says so.
  std::map<int, int> Ties;
  Words Opcodes, EndOperands, Origins, Bits;
  std::vector<SlotAccess> SlotAccesses;
  /// Above every block's id.
  unsigned BlockIds;
  std::vector<NewBlock> Blocks;
  std::vector<std::vector<unsigned>> JumpTables;
};

struct Reply {
  std::string Fault;
  std::vector<Message> Messages;
  std::vector<std::vector<std::string>> Remark;
  std::optional<NewFunction> Function;
};

/// `SentTexts` is how many texts the request had.
llvm::Expected<Reply> readReply(llvm::StringRef Bytes, size_t SentTexts);

} // namespace ssara
