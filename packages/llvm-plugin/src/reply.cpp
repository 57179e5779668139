#include "reply.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace ssara {

static bool fromJSON(const json::Value &Value, Message &Out, json::Path Path) {
  json::ObjectMapper Fields(Value, Path);
  return Fields && Fields.map("text", Out.Text) && Fields.map("isError", Out.IsError) &&
         Fields.map("origin", Out.Origin);
}

static bool fromJSON(const json::Value &Value, NewFunction &Out, json::Path Path) {
  json::ObjectMapper Fields(Value, Path);
  return Fields && Fields.map("fields", Out.Fields) && Fields.map("names", Out.Names) &&
         Fields.map("jumpTables", Out.JumpTables) && Fields.mapOptional("attributes", Out.Attributes);
}

static bool fromJSON(const json::Value &Value, Reply &Out, json::Path Path) {
  json::ObjectMapper Fields(Value, Path);
  return Fields && Fields.map("messages", Out.Messages) && Fields.mapOptional("remark", Out.Remark) &&
         Fields.mapOptional("fault", Out.Fault) && Fields.map("function", Out.Function);
}

namespace {

enum InstructionBit { OriginBit = 1, LikeOriginBit = 2, BundledBit = 4 };

/// Reads the blocks from their 32-bit words. After a word that cannot be right it reads only zeros.
class BlockReader {
public:
  BlockReader(StringRef Words, size_t Names) : Rest(Words), NameCount(Names) {}

  bool readAll(std::vector<NewBlock> &Blocks) {
    readList(Blocks);
    return !IsDamaged && Rest.empty();
  }

private:
  int32_t word() {
    IsDamaged |= Rest.size() < sizeof(int32_t);
    if (IsDamaged)
      return 0;
    Rest = Rest.drop_front(sizeof(int32_t));
    return support::endian::read32(Rest.data() - sizeof(int32_t), endianness::native);
  }

  unsigned wordBelow(size_t Bound) {
    unsigned Word = word();
    IsDamaged |= Word >= Bound;
    return IsDamaged ? 0 : Word;
  }

  template <typename List> void readList(List &Items) {
    Items.resize(wordBelow(Rest.size() / sizeof(int32_t)));
    for (auto &Item : Items)
      read(Item);
  }

  void read(int &Out) { Out = word(); }
  void read(NameNumber &Out) { Out = wordBelow(NameCount); }
  void read(SlotAccess &Out) { Out = {word(), word(), word(), word() != 0}; }

  void read(NewOperand &Out) {
    Out.Kind = static_cast<decltype(Out.Kind)>(wordBelow(NewOperand::Register + 1));
    Out.Value = Out.Kind == NewOperand::Number ? word() : wordBelow(NameCount);
    if (Out.Kind == NewOperand::Register) {
      Out.Flags = word();
      Out.TiedTo = word();
    }
  }

  void read(NewInstruction &Out) {
    read(Out.Opcode);
    if (int Origin = word(); Origin >= 0)
      Out.Origin = Origin;
    int Bits = word();
    Out.IsOrigin = Bits & OriginBit;
    Out.IsLikeOrigin = Bits & LikeOriginBit;
    Out.IsBundled = Bits & BundledBit;
    readList(Out.Operands);
    readList(Out.SlotAccesses);
  }

  void read(NewBlock &Out) {
    read(Out.Number);
    readList(Out.Successors);
    readList(Out.LiveIns);
    readList(Out.Instructions);
  }

  StringRef Rest;
  size_t NameCount;
  bool IsDamaged = false;
};

} // namespace

Expected<Reply> readReply(StringRef Bytes) {
  auto [Line, Words] = Bytes.split('\n');
  Expected<Reply> Answer = json::parse<Reply>(Line, "ssara's reply");
  if (Answer && Answer->Function &&
      !BlockReader(Words, Answer->Function->Names.size()).readAll(Answer->Function->Blocks))
    return createStringError("ssara's reply is damaged");
  return Answer;
}

} // namespace ssara
