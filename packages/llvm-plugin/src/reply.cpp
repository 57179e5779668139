#include "reply.h"
#include "operands.h"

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
  return Fields && Fields.map("attributes", Out.Attributes) && Fields.map("keepsOrder", Out.KeepsOrder);
}

static bool fromJSON(const json::Value &Value, Reply &Out, json::Path Path) {
  json::ObjectMapper Fields(Value, Path);
  return Fields && Fields.map("messages", Out.Messages) && Fields.mapOptional("remark", Out.Remark) &&
         Fields.mapOptional("fault", Out.Fault) && Fields.map("function", Out.Function);
}

namespace {

class FunctionReader {
public:
  FunctionReader(NewFunction &Function, size_t Sent) : Out(Function), SentTexts(Sent) {}

  /// Whether it was whole.
  bool read(PacketReader &Packet) {
    Out.Fields = Packet.text();
    for (std::vector<StringRef> *Names : {&Out.OpcodeNames, &Out.RegisterNames, &Out.Texts})
      *Names = Packet.names();
    Words Ties;
    for (Words *Column : {&Ties, &Out.Forms, &Out.Values, &Out.Opcodes, &Out.EndOperands, &Out.Origins, &Out.Bits})
      *Column = Packet.column();
    readTies(PacketReader(Ties));
    std::vector<StringRef> MemoryFlags = Packet.names();
    readSlotAccesses(PacketReader(Packet.column()), MemoryFlags);
    readGraph(PacketReader(Packet.column()));
    if (!Packet.wasWhole() || Out.Forms.size() != Out.Values.size() ||
        !all_equal({Out.Opcodes.size(), Out.EndOperands.size(), Out.Origins.size(), Out.Bits.size()}))
      return false;
    checkColumns();
    return !IsDamaged;
  }

private:
  unsigned below(size_t Bound, unsigned Word) {
    IsDamaged |= Word >= Bound;
    return Word;
  }

  void readTies(PacketReader Pairs) {
    while (!Pairs.isAtEnd()) {
      int Row = below(Out.Forms.size(), Pairs.word()), Definition = Pairs.word();
      if (!IsDamaged)
        Out.Ties[Row] = Definition;
    }
  }

  void readSlotAccesses(PacketReader Rows, ArrayRef<StringRef> TargetFlags) {
    while (!Rows.isAtEnd()) {
      SlotAccess Access{
          below(Out.Opcodes.size(), Rows.word()), Rows.word(), Rows.word(), Rows.word(), Rows.word() != 0, {}};
      if (unsigned Flag = below(TargetFlags.size(), Rows.word()); !IsDamaged)
        Access.TargetFlag = TargetFlags[Flag];
      Out.SlotAccesses.push_back(Access);
    }
  }

  void readGraph(PacketReader Graph) {
    auto ReadBlocks = [&](auto &Ids) {
      Ids.resize(Graph.count());
      for (unsigned &Id : Ids)
        Id = below(Out.BlockIds, Graph.word());
    };
    Out.BlockIds = Graph.word();
    Out.Blocks.resize(Graph.count());
    for (NewBlock &Block : Out.Blocks) {
      Block.Id = below(Out.BlockIds, Graph.word());
      Block.EndInstruction = below(Out.Opcodes.size() + 1, Graph.word());
      ReadBlocks(Block.Successors);
      Block.LiveIns.resize(Graph.count());
      for (auto &[Name, Lanes] : Block.LiveIns) {
        Name = below(Out.RegisterNames.size(), Graph.word());
        uint32_t Low = Graph.word();
        Lanes = Make_64(Graph.word(), Low);
      }
    }
    Out.JumpTables.resize(Graph.count());
    for_each(Out.JumpTables, ReadBlocks);
    IsDamaged |= !Graph.wasWhole();
  }

  void checkColumns() {
    for (auto [Opcode, End] : zip(Out.Opcodes, Out.EndOperands)) {
      below(Out.OpcodeNames.size(), Opcode);
      below(Out.Forms.size() + 1, End);
    }
    for (auto [Form, Value] : zip(Out.Forms, Out.Values)) {
      int Kind = OperandForm::kindIn(Form);
      if (Kind == OperandKind::Physical)
        below(Out.RegisterNames.size(), Value);
      else if (Kind == OperandKind::Text || Kind == OperandKind::WideImmediate)
        below(SentTexts + Out.Texts.size(), Value);
      else if (Kind == OperandKind::Block)
        below(Out.BlockIds, Value);
      else
        IsDamaged |= Kind != OperandKind::Immediate && Kind != OperandKind::Stack;
    }
  }

  NewFunction &Out;
  size_t SentTexts;
  bool IsDamaged = false;
};

} // namespace

Expected<Reply> readReply(StringRef Bytes, size_t SentTexts) {
  PacketReader Packet(Words(reinterpret_cast<const int32_t *>(Bytes.data()), Bytes.size() / sizeof(int32_t)));
  Expected<Reply> Answer = json::parse<Reply>(Packet.text(), "ssara's reply");
  if (Answer && Answer->Function && !FunctionReader(*Answer->Function, SentTexts).read(Packet))
    return createStringError("ssara's reply is damaged");
  return Answer;
}

} // namespace ssara
