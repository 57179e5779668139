#include "rewriter.h"
#include "operands.h"

#include "llvm/AsmParser/SlotMapping.h"
#include "llvm/CodeGen/MIRYamlMapping.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineJumpTableInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace ssara {
namespace {

/// Looks every name up first, which may fail, and only then edits.
class Rewriter {
public:
  Rewriter(MachineFunction &Function, const NewFunction &Result, const FunctionWriter &Writer, TargetNames &Target)
      : MF(Function), Answer(Result), Question(Writer), Names(Target), Carried(Writer.texts().operands()),
        Blocks(Writer.blocks()) {}

  Error run() {
    MF.getRegInfo().freezeReservedRegs();
    if (!resolveFields() || !resolveNames() || !resolveOperands() || !applyFunctionInfo())
      return createStringError("its result cannot be applied: " + Fault);
    createSlots();
    applyGraph();
    applyCode();
    if (!Answer.Fields.empty())
      MF.getRegInfo().freezeReservedRegs();
    return Error::success();
  }

private:
  bool fail(const Twine &Cause) {
    Fault = Cause.str();
    return false;
  }

  PerFunctionMIParsingState &parsing() {
    if (!Parsing) {
      Sources.AddNewSourceBuffer(MemoryBuffer::getMemBufferCopy(Answer.Fields), SMLoc());
      Parsing.emplace(MF, Sources, NoSlots, Names.parsing());
    }
    return *Parsing;
  }

  bool resolveFields() {
    if (Answer.Fields.empty())
      return true;
    Fields.MachineFuncInfo.reset(MF.getTarget().createDefaultFuncInfoYAML());
    yaml::Input Yaml(Answer.Fields);
    Yaml.setContext(&Yaml);
    Yaml >> Fields;
    int Index = MF.getFrameInfo().getObjectIndexEnd();
    for (const yaml::MachineStackObject &Slot : Fields.StackObjects)
      NewSlots[Slot.ID.Value] = Index++;
    return !Yaml.error() || fail("its fields are not those of a machine function");
  }

  bool resolveNames() {
    auto Resolve = [&](ArrayRef<StringRef> List, NameIndex &Index, std::vector<unsigned> &Numbers, StringRef Kind) {
      for (StringRef Name : List) {
        std::optional<unsigned> Number = Index.find(Name);
        if (!Number)
          return fail("there is no " + Kind + Name);
        Numbers.push_back(*Number);
      }
      return true;
    };
    return Resolve(Answer.OpcodeNames, Names.Opcodes, Opcodes, "opcode ") &&
           Resolve(Answer.RegisterNames, Names.Registers, Registers, "register $");
  }

  bool resolveOperands() {
    size_t SentTexts = Carried.size();
    Carried.resize(SentTexts + Answer.Texts.size());
    const BitVector &Reserved = MF.getRegInfo().getReservedRegs();
    for (auto [Form, Value] : zip(Answer.Forms, Answer.Values)) {
      int Kind = OperandForm::kindIn(Form), Flags = OperandForm::flagsIn(Form);
      // Some of LLVM's flags reserve registers in ways that the function does not show.
      if (Kind == OperandKind::Physical && (Flags & OperandFlag::Renamable) && Reserved.test(Registers[Value]))
        return fail("it uses $" + Answer.RegisterNames[Value] + ", which this compiler reserves");
      if ((Kind != OperandKind::Text && Kind != OperandKind::WideImmediate) || Carried[Value])
        continue;
      StringRef Text = size_t(Value) < SentTexts ? "of that kind" : Answer.Texts[Value - SentTexts];
      if (!(Carried[Value] = newOperand(Text)))
        return fail("there is no operand " + Text);
    }
    return true;
  }

  std::optional<MachineOperand> newOperand(StringRef Text) {
    int64_t Number;
    MDNode *Node;
    SMDiagnostic Unused;
    if (!Text.getAsInteger(10, Number))
      return MachineOperand::CreateImm(Number);
    if (Text.starts_with("!DIExpression") && !parseMDNode(parsing(), Node, Text, Unused))
      return MachineOperand::CreateMetadata(Node);
    return std::nullopt;
  }

  MachineOperand operandAt(unsigned Row) const {
    int Value = Answer.Values[Row], Flags = OperandForm::flagsIn(Answer.Forms[Row]);
    bool IsDef = Flags & OperandFlag::Def;
    switch (OperandForm::kindIn(Answer.Forms[Row])) {
    case OperandKind::Physical:
      return MachineOperand::CreateReg(Registers[Value], IsDef, Flags & OperandFlag::Implicit,
                                       (Flags & OperandFlag::Kill) && !IsDef, (Flags & OperandFlag::Dead) && IsDef,
                                       Flags & OperandFlag::Undef, Flags & OperandFlag::Early, 0, false,
                                       Flags & OperandFlag::Internal, Flags & OperandFlag::Renamable);
    case OperandKind::Immediate:
      return MachineOperand::CreateImm(Value);
    case OperandKind::Block:
      return MachineOperand::CreateMBB(Blocks[Value]);
    case OperandKind::Stack:
      return MachineOperand::CreateFI(frameIndexOf(Value));
    default:
      return *Carried[Value];
    }
  }

  int frameIndexOf(int Id) const { return NewSlots.lookup_or(Id, Id); }

  bool applyFunctionInfo() {
    SMDiagnostic Diagnostic;
    SMRange Range;
    return !Answer.Fields.contains("machineFunctionInfo") ||
           !MF.getTarget().parseMachineFunctionInfo(*Fields.MachineFuncInfo, parsing(), Diagnostic, Range) ||
           fail(Diagnostic.getMessage());
  }

  void createSlots() {
    MachineFrameInfo &Frame = MF.getFrameInfo();
    for (const yaml::MachineStackObject &Slot : Fields.StackObjects)
      Frame.CreateStackObject(Slot.Size, Slot.Alignment.valueOrOne(), true, nullptr, Slot.StackID);
  }

  /// ssara only puts new blocks on edges, so an edge keeps its position in the list and its probability.
  void applyGraph() {
    Blocks.resize(Answer.BlockIds);
    for (const NewBlock &Described : Answer.Blocks)
      if (!Blocks[Described.Id])
        Blocks[Described.Id] = MF.CreateMachineBasicBlock();
    for (const NewBlock &Described : Answer.Blocks) {
      MachineBasicBlock *Block = Blocks[Described.Id];
      if (Block->getNumber() < 0)
        MF.push_back(Block);
      else
        MF.splice(MF.end(), Block);
      SmallVector<MachineBasicBlock *> Old(Block->successors());
      for (auto [Position, Id] : enumerate(Described.Successors)) {
        if (Position < Old.size()) {
          Block->replaceSuccessor(Old[Position], Blocks[Id]);
        } else {
          Block->addSuccessor(Blocks[Id]);
          Block->setCallFrameSize(Blocks[Id]->getCallFrameSize());
        }
      }
      Block->clearLiveIns();
      for (auto [Name, Lanes] : Described.LiveIns)
        Block->addLiveIn(MCRegister(Registers[Name]), LaneBitmask(Lanes));
    }
    for (auto [Index, Table] : enumerate(Answer.JumpTables)) {
      MachineJumpTableInfo &Tables = *MF.getJumpTableInfo();
      for (auto [Position, Id] : enumerate(Table))
        if (MachineBasicBlock *Old = Tables.getJumpTables()[Index].MBBs[Position]; Old != Blocks[Id])
          Tables.ReplaceMBBInJumpTable(Index, Old, Blocks[Id]);
    }
  }

  void applyCode() {
    for (MachineInstr *Instr : Question.instructions())
      if (Instr)
        Instr->getParent()->remove_instr(Instr);

    unsigned Row = 0;
    auto Access = Answer.SlotAccesses.begin();
    for (const NewBlock &Block : Answer.Blocks) {
      for (; Row < Block.EndInstruction; ++Row) {
        MachineInstr *Instr = build(Row);
        for (; Access != Answer.SlotAccesses.end() && Access->Instruction == Row; ++Access)
          Instr->addMemOperand(MF, memoryOperandOf(*Access));
        Blocks[Block.Id]->push_back(Instr);
        if (Answer.Bits[Row] & NewFunction::IsBundled)
          Instr->bundleWithPred();
        // A new block on an edge may have become a label of the statement.
        if (Instr->getOpcode() == TargetOpcode::INLINEASM_BR)
          for (const MachineOperand &Operand : Instr->operands())
            if (Operand.isMBB()) {
              Operand.getMBB()->setIsInlineAsmBrIndirectTarget();
              Operand.getMBB()->setLabelMustBeEmitted();
            }
      }
    }
    for (MachineInstr *Instr : Question.instructions())
      if (Instr && !Instr->getParent())
        MF.deleteMachineInstr(Instr);
  }

  /// An instruction that stays is the same object, and so keeps all that LLVM has attached to it.
  MachineInstr *build(unsigned Row) {
    const MCInstrDesc &Desc = MF.getSubtarget().getInstrInfo()->get(Opcodes[Answer.Opcodes[Row]]);
    MachineInstr *Origin = Question.instructionAt(Answer.Origins[Row]);
    MachineInstr *Instr = Origin;
    if (!Origin || !(Answer.Bits[Row] & NewFunction::IsOrigin)) {
      Instr = MF.CreateMachineInstr(Desc, Origin ? Origin->getDebugLoc() : DebugLoc(), /*NoImplicit=*/true);
      if (Origin && (Answer.Bits[Row] & NewFunction::IsLikeOrigin)) {
        Instr->setFlags(Origin->getFlags());
        Instr->setMemRefs(MF, Origin->memoperands());
      }
    }
    while (Instr->getNumOperands())
      Instr->removeOperand(Instr->getNumOperands() - 1);
    Instr->setDesc(Desc);
    int First = Row ? Answer.EndOperands[Row - 1] : 0, End = Answer.EndOperands[Row];
    for (int At = First; At < End; ++At)
      Instr->addOperand(MF, operandAt(At));
    for (int At = First; At < End && !Answer.Ties.empty(); ++At)
      if (auto Tie = Answer.Ties.find(At); Tie != Answer.Ties.end() && !Instr->getOperand(At - First).isTied())
        Instr->tieOperands(Tie->second, At - First);
    return Instr;
  }

  MachineMemOperand *memoryOperandOf(const SlotAccess &Access) {
    int Index = frameIndexOf(Access.Slot);
    MachineMemOperand::Flags Flags = Access.IsStore ? MachineMemOperand::MOStore : MachineMemOperand::MOLoad;
    // Such a flag is a hint, so one that this LLVM lacks is left out.
    for (auto [Flag, Name] : MF.getSubtarget().getInstrInfo()->getSerializableMachineMemOperandTargetFlags())
      if (Access.TargetFlag == Name)
        Flags |= Flag;
    return MF.getMachineMemOperand(MachinePointerInfo::getFixedStack(MF, Index, Access.Offset), Flags,
                                   LLT::scalar(Access.Bits), MF.getFrameInfo().getObjectAlign(Index));
  }

  MachineFunction &MF;
  const NewFunction &Answer;
  const FunctionWriter &Question;
  TargetNames &Names;
  SourceMgr Sources;
  SlotMapping NoSlots;
  std::optional<PerFunctionMIParsingState> Parsing;
  std::string Fault;

  yaml::MachineFunction Fields;
  /// By the numbers that the reply uses.
  std::vector<std::optional<MachineOperand>> Carried;
  std::vector<MachineBasicBlock *> Blocks;
  DenseMap<int, int> NewSlots;
  std::vector<unsigned> Opcodes, Registers;
};

} // namespace

Error rewrite(MachineFunction &MF, const NewFunction &Answer, const FunctionWriter &Question, TargetNames &Names) {
  AttributeList Former = MF.getFunction().getAttributes();
  for (const auto &[Name, Value] : Answer.Attributes)
    MF.getFunction().addFnAttr(Name, Value);
  Error Failure = Rewriter(MF, Answer, Question, Names).run();
  if (Failure) {
    MF.getFunction().setAttributes(Former);
    MF.getRegInfo().freezeReservedRegs();
  }
  return Failure;
}

} // namespace ssara
