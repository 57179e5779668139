#include "rewriter.h"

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

/// mir-ir's OperandFlag.
enum OperandFlag { Def = 1, Implicit = 2, Dead = 4, Kill = 8, Undef = 16, Internal = 32, Early = 64, Renamable = 256 };

struct Resolved {
  unsigned Opcode = 0;
  SmallVector<MachineOperand, 6> Operands;
  /// Pairs of a definition's and a use's index.
  SmallVector<std::pair<unsigned, unsigned>, 0> Ties;
};

/// Looks every name up first, which may fail, and only then edits.
class Rewriter {
public:
  Rewriter(MachineFunction &Function, const NewFunction &Result, const FunctionWriter &Writer, TargetNames &Target)
      : MF(Function), Answer(Result), Question(Writer), Names(Target),
        Parsing(Function, Sources, NoSlots, Target.Parsing),
        Reserved(Function.getSubtarget().getRegisterInfo()->getReservedRegs(Function)) {
    Sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(Answer.Fields), SMLoc());
  }

  Error run() {
    if (!resolveFields() || !resolveCode() || !applyFunctionInfo())
      return createStringError("its result cannot be applied: " + Fault);
    createSlots();
    applyGraph();
    applyCode();
    MF.getRegInfo().freezeReservedRegs();
    return Error::success();
  }

private:
  bool fail(const Twine &Cause) {
    Fault = Cause.str();
    return false;
  }

  bool resolveFields() {
    Fields.MachineFuncInfo.reset(MF.getTarget().createDefaultFuncInfoYAML());
    yaml::Input Yaml(Answer.Fields);
    Yaml.setContext(&Yaml);
    Yaml >> Fields;
    HasFunctionInfo = StringRef(Answer.Fields).contains("machineFunctionInfo");
    int Index = MF.getFrameInfo().getObjectIndexEnd();
    for (const yaml::MachineStackObject &Slot : Fields.StackObjects)
      NewSlots[Slot.ID.Value] = Index++;
    return !Yaml.error() || fail("its fields are not those of a machine function");
  }

  bool resolveCode() {
    Opcodes.resize(Answer.Names.size());
    Registers.resize(Answer.Names.size());
    for (MachineBasicBlock &Block : MF)
      Blocks[Block.getNumber()] = &Block;
    for (const NewBlock &Block : Answer.Blocks)
      if (MachineBasicBlock *&Known = Blocks[Block.Number]; !Known)
        Known = MF.CreateMachineBasicBlock();
    for (const NewBlock &Block : Answer.Blocks) {
      for (NameNumber LiveIn : Block.LiveIns) {
        StringRef Text = Answer.Names[LiveIn];
        auto [Name, Lanes] = Text.split(':');
        std::optional<unsigned> Reg = Names.Registers.find(Name);
        LaneBitmask::Type Mask = LaneBitmask::getAll().getAsInteger();
        if (!Reg || (!Lanes.empty() && Lanes.getAsInteger(0, Mask)))
          return fail("there is no register $" + Text);
        LiveIns[Block.Number].emplace_back(MCRegister(*Reg), LaneBitmask(Mask));
      }
      for (const NewInstruction &Instr : Block.Instructions) {
        Resolved &Out = Code.emplace_back();
        std::optional<unsigned> &Opcode = Opcodes[Instr.Opcode];
        if (!Opcode && !(Opcode = Names.Opcodes.find(Answer.Names[Instr.Opcode])))
          return fail("there is no opcode " + Answer.Names[Instr.Opcode]);
        Out.Opcode = *Opcode;
        for (const NewOperand &Operand : Instr.Operands)
          if (!resolveOperand(Operand, Out))
            return false;
      }
    }
    return true;
  }

  bool resolveOperand(const NewOperand &Operand, Resolved &Out) {
    if (Operand.Kind == NewOperand::Register)
      return resolveRegister(Operand, Out);
    StringRef Text = Operand.Kind == NewOperand::Text ? StringRef(Answer.Names[Operand.Value]) : "";
    int64_t Number = Operand.Value;
    if (Operand.Kind == NewOperand::Number || !Text.getAsInteger(10, Number))
      Out.Operands.push_back(MachineOperand::CreateImm(Number));
    else if (const MachineOperand *Known = Question.operands().find(Text))
      Out.Operands.push_back(*Known);
    else if (Text.starts_with("%bb.") && !Text.drop_front(4).getAsInteger(10, Number) && Blocks.count(Number))
      Out.Operands.push_back(MachineOperand::CreateMBB(Blocks[Number]));
    else if (Text.starts_with("%stack.") && !Text.drop_front(7).getAsInteger(10, Number))
      Out.Operands.push_back(MachineOperand::CreateFI(frameIndexOf(Number)));
    else if (MDNode *Node = expressionIn(Text))
      Out.Operands.push_back(MachineOperand::CreateMetadata(Node));
    else
      return fail("there is no operand " + Text);
    return true;
  }

  MDNode *expressionIn(StringRef Text) {
    MDNode *Node;
    SMDiagnostic Unused;
    return Text.starts_with("!DIExpression") && !parseMDNode(Parsing, Node, Text, Unused) ? Node : nullptr;
  }

  bool resolveRegister(const NewOperand &Operand, Resolved &Out) {
    StringRef Name = Answer.Names[Operand.Value];
    int Flags = Operand.Flags;
    std::optional<unsigned> &Reg = Registers[Operand.Value];
    if (!Reg && !(Reg = Names.Registers.find(Name)))
      return fail("there is no register $" + Name);
    // Some of LLVM's flags reserve registers in ways that the function does not show.
    if ((Flags & Renamable) && Reserved.test(*Reg))
      return fail("it uses $" + Name + ", which this compiler reserves");
    if (Operand.TiedTo >= 0)
      Out.Ties.emplace_back(Operand.TiedTo, Out.Operands.size());
    Out.Operands.push_back(MachineOperand::CreateReg(
        *Reg, Flags & Def, Flags & Implicit, (Flags & Kill) && !(Flags & Def), (Flags & Dead) && (Flags & Def),
        Flags & Undef, Flags & Early, 0, false, Flags & Internal, Flags & Renamable));
    return true;
  }

  int frameIndexOf(int Id) const { return NewSlots.lookup_or(Id, Id); }

  bool applyFunctionInfo() {
    SMDiagnostic Diagnostic;
    SMRange Range;
    return !HasFunctionInfo ||
           !MF.getTarget().parseMachineFunctionInfo(*Fields.MachineFuncInfo, Parsing, Diagnostic, Range) ||
           fail(Diagnostic.getMessage());
  }

  void createSlots() {
    MachineFrameInfo &Frame = MF.getFrameInfo();
    for (const yaml::MachineStackObject &Slot : Fields.StackObjects)
      Frame.CreateStackObject(Slot.Size, Slot.Alignment.valueOrOne(), true, nullptr, Slot.StackID);
  }

  /// ssara only puts new blocks on edges, so an edge keeps its position in the list and its probability.
  void applyGraph() {
    for (const NewBlock &Described : Answer.Blocks) {
      MachineBasicBlock *Block = Blocks[Described.Number];
      if (Block->getNumber() < 0)
        MF.push_back(Block);
      else
        MF.splice(MF.end(), Block);
      SmallVector<MachineBasicBlock *> Old(Block->successors());
      for (auto [Position, Number] : enumerate(Described.Successors)) {
        if (Position < Old.size()) {
          Block->replaceSuccessor(Old[Position], Blocks[Number]);
        } else {
          Block->addSuccessor(Blocks[Number]);
          Block->setCallFrameSize(Blocks[Number]->getCallFrameSize());
        }
      }
      Block->clearLiveIns();
      for (const MachineBasicBlock::RegisterMaskPair &LiveIn : LiveIns[Described.Number])
        Block->addLiveIn(LiveIn);
    }
    for (auto [Index, Table] : enumerate(Answer.JumpTables)) {
      MachineJumpTableInfo &Tables = *MF.getJumpTableInfo();
      for (auto [Position, Number] : enumerate(Table))
        if (MachineBasicBlock *Old = Tables.getJumpTables()[Index].MBBs[Position]; Old != Blocks[Number])
          Tables.ReplaceMBBInJumpTable(Index, Old, Blocks[Number]);
    }
  }

  void applyCode() {
    std::vector<MachineInstr *> Old;
    for (MachineBasicBlock &Block : MF)
      for (MachineInstr &Instr : make_early_inc_range(Block.instrs()))
        Old.push_back(Block.remove_instr(&Instr));

    auto Next = Code.begin();
    for (const NewBlock &Block : Answer.Blocks) {
      for (const NewInstruction &Described : Block.Instructions) {
        MachineInstr *Instr = build(Described, *Next++);
        Blocks[Block.Number]->push_back(Instr);
        if (Described.IsBundled)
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
    for (MachineInstr *Instr : Old)
      if (!Instr->getParent())
        MF.deleteMachineInstr(Instr);
  }

  /// An instruction that stays is the same object, and so keeps all that LLVM has attached to it.
  MachineInstr *build(const NewInstruction &Described, const Resolved &Parts) {
    MachineInstr *Origin = Described.Origin ? Question.instructionAt(*Described.Origin) : nullptr;
    MachineInstr *Instr = Origin;
    if (!Origin || !Described.IsOrigin) {
      Instr = MF.CreateMachineInstr(MF.getSubtarget().getInstrInfo()->get(Parts.Opcode),
                                    Origin ? Origin->getDebugLoc() : DebugLoc(), /*NoImplicit=*/true);
      if (Origin && Described.IsLikeOrigin) {
        Instr->setFlags(Origin->getFlags());
        Instr->setMemRefs(MF, Origin->memoperands());
      }
    }
    while (Instr->getNumOperands())
      Instr->removeOperand(Instr->getNumOperands() - 1);
    Instr->setDesc(MF.getSubtarget().getInstrInfo()->get(Parts.Opcode));
    for (const MachineOperand &Operand : Parts.Operands)
      Instr->addOperand(MF, Operand);
    for (auto [Definition, Use] : Parts.Ties)
      if (!Instr->getOperand(Use).isTied())
        Instr->tieOperands(Definition, Use);
    for (const SlotAccess &Access : Described.SlotAccesses) {
      int Index = frameIndexOf(Access.Slot);
      Instr->addMemOperand(
          MF, MF.getMachineMemOperand(MachinePointerInfo::getFixedStack(MF, Index, Access.Offset),
                                      Access.IsStore ? MachineMemOperand::MOStore : MachineMemOperand::MOLoad,
                                      LLT::scalar(Access.Bits), MF.getFrameInfo().getObjectAlign(Index)));
    }
    return Instr;
  }

  MachineFunction &MF;
  const NewFunction &Answer;
  const FunctionWriter &Question;
  TargetNames &Names;
  SourceMgr Sources;
  SlotMapping NoSlots;
  PerFunctionMIParsingState Parsing;
  BitVector Reserved;
  std::string Fault;

  yaml::MachineFunction Fields;
  bool HasFunctionInfo = false;
  /// By the numbers that ssara uses.
  DenseMap<int, int> NewSlots;
  DenseMap<int, MachineBasicBlock *> Blocks;
  DenseMap<int, std::vector<MachineBasicBlock::RegisterMaskPair>> LiveIns;
  /// By NameNumber, what has been looked up.
  std::vector<std::optional<unsigned>> Opcodes, Registers;
  std::vector<Resolved> Code;
};

} // namespace

Error rewrite(MachineFunction &MF, const NewFunction &Answer, const FunctionWriter &Question, TargetNames &Names) {
  AttributeList Former = MF.getFunction().getAttributes();
  for (const auto &[Name, Value] : Answer.Attributes)
    MF.getFunction().addFnAttr(Name, Value);
  Error Failure = Rewriter(MF, Answer, Question, Names).run();
  if (Failure)
    MF.getFunction().setAttributes(Former);
  return Failure;
}

} // namespace ssara
