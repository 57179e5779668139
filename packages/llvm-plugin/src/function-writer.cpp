#include "function-writer.h"
#include "header-writer.h"
#include "llvm-versions.h"
#include "operands.h"
#include "packet.h"

#include "llvm/CodeGen/MachineJumpTableInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;

namespace ssara {
namespace {

using Column = std::vector<int32_t>;

/// A JavaScript number holds integers below this exactly.
constexpr int64_t ExactIntegers = int64_t(1) << 53;

/// The names of those entries of one of LLVM's tables that the function has, numbered as they are met.
template <typename Key> class NameList {
public:
  template <typename Namer> int numberOf(Key Entry, Namer NameOf) {
    auto [Known, IsNew] = Numbers.try_emplace(Entry, Numbers.size());
    if (IsNew)
      (Names += NameOf()) += '\0';
    return Known->second;
  }

  std::string Names;

private:
  DenseMap<Key, int> Numbers;
};

int flagsOf(const MachineOperand &Operand) {
  return Operand.isDef() * OperandFlag::Def | Operand.isImplicit() * OperandFlag::Implicit |
         Operand.isDead() * OperandFlag::Dead | Operand.isKill() * OperandFlag::Kill |
         Operand.isUndef() * OperandFlag::Undef | Operand.isInternalRead() * OperandFlag::Internal |
         Operand.isEarlyClobber() * OperandFlag::Early |
         (Operand.getReg().isPhysical() && Operand.isRenamable()) * OperandFlag::Renamable;
}

/// What follows a block's number in MIR.
std::string labelOf(const MachineBasicBlock &Block) {
  SmallVector<StringRef> Attributes;
  // The first marks where `__builtin_setjmp` goes on, and the second a label of a computed `goto`.
  if (Block.isMachineBlockAddressTaken())
    Attributes.push_back("machine-block-address-taken");
  if (Block.isIRBlockAddressTaken())
    Attributes.push_back("ir-block-address-taken");
  if (Block.isEHPad())
    Attributes.push_back("landing-pad");
  if (Block.isInlineAsmBrIndirectTarget())
    Attributes.push_back("inlineasm-br-indirect-target");
  if (Block.isEHFuncletEntry())
    Attributes.push_back("ehfunclet-entry");
  return Attributes.empty() ? "" : " (" + join(Attributes, ", ") + ")";
}

class ColumnWriter {
public:
  ColumnWriter(const MachineFunction &Function, TextWriter &Writer)
      : MF(Function), TRI(*Function.getSubtarget().getRegisterInfo()), Texts(Writer),
        Positions(Function.getNumBlockIDs()), VirtualIds(Function.getRegInfo().getNumVirtRegs(), -1) {
    Graph.push_back(MF.size());
    for (auto [Position, Block] : enumerate(MF)) {
      Positions[Block.getNumber()] = Position;
      Graph.push_back(Block.getNumber());
    }
    SubregisterNames.numberOf(0, [] { return ""; });
  }

  void addInstruction(const MachineInstr &Instr) {
    bool ShowsTies = Instr.hasComplexRegisterTies();
    for (unsigned Index = 0; Index < Instr.getNumOperands(); ++Index)
      addOperand(Instr, Index, ShowsTies);
    endInstruction(Instr.getOpcode(), Texts.numberOfFlags(Instr), Texts.numberOfAnnotations(Instr),
                   Texts.numberOfMemory(Instr), Instr.isBundledWithPred());
  }

  void addGap(Gaps::Part Part) {
    GapPositions.push_back(Opcodes.size());
    addRegister(Part.first, Part.second, OperandFlag::Def, -1);
    endInstruction(TargetOpcode::IMPLICIT_DEF, 0, 0, 0, false);
  }

  /// Follows the block's instructions.
  void endBlock(const MachineBasicBlock &Block) {
    Graph.insert(Graph.end(), {int(Opcodes.size()), Texts.numberOf(labelOf(Block)), int(Block.succ_size())});
    for (auto Edge = Block.succ_begin(); Edge != Block.succ_end(); ++Edge)
      Graph.insert(Graph.end(), {positionOf(*Edge), int(Block.getSuccProbability(Edge).getNumerator())});
    Graph.push_back(llvm::size(Block.liveins_dbg()));
    for (const MachineBasicBlock::RegisterMaskPair &LiveIn : Block.liveins_dbg()) {
      std::string Lanes = LiveIn.LaneMask.all() ? "" : "0x" + utohexstr(LiveIn.LaneMask.getAsInteger(), false, 16);
      Graph.insert(Graph.end(), {numberOf(LiveIn.PhysReg), Texts.numberOf(Lanes)});
    }
  }

  std::string finish() {
    const MachineJumpTableInfo *Tables = MF.getJumpTableInfo();
    Graph.push_back(Tables ? Tables->getJumpTables().size() : 0);
    for (const MachineJumpTableEntry &Table :
         Tables ? ArrayRef(Tables->getJumpTables()) : ArrayRef<MachineJumpTableEntry>()) {
      Graph.push_back(Table.MBBs.size());
      for (const MachineBasicBlock *Block : Table.MBBs)
        Graph.push_back(positionOf(Block));
    }
    std::string Packet;
    appendSection(Packet, headerOf(MF));
    for (const std::string *Names :
         {&OpcodeNames.Names, &RegisterNames.Names, &SubregisterNames.Names, &ClassNames.Names})
      appendSection(Packet, *Names);
    appendSection(Packet, Texts.all());
    const Column *Columns[] = {&Virtuals,  &Forms,           &Values,      &Ties,    &Opcodes, &EndOperands,
                               &FlagTexts, &AnnotationTexts, &MemoryTexts, &Bundled, &Graph,   &GapPositions};
    size_t Size = Packet.size();
    for (const Column *Each : Columns)
      Size += (1 + Each->size()) * sizeof(int32_t);
    Packet.reserve(Size);
    for (const Column *Each : Columns)
      appendSection(Packet, *Each);
    return Packet;
  }

private:
  int positionOf(const MachineBasicBlock *Block) const { return Positions[Block->getNumber()]; }

  int numberOf(MCRegister Reg) {
    return RegisterNames.numberOf(Reg.id(), [&] { return Reg ? StringRef(TRI.getName(Reg)).lower() : "noreg"; });
  }

  int idOf(Register Reg) {
    int &Id = VirtualIds[Reg.virtRegIndex()];
    if (Id < 0) {
      const TargetRegisterClass *Class = MF.getRegInfo().getRegClassOrNull(Reg);
      auto NameOf = [&] { return Class ? StringRef(TRI.getRegClassName(Class)).lower() : "_"; };
      Id = Virtuals.size() / 2;
      Virtuals.push_back(Reg.virtRegIndex());
      Virtuals.push_back(ClassNames.numberOf(Class, NameOf));
    }
    return Id;
  }

  void addOperand(const MachineInstr &Instr, unsigned Index, bool ShowsTies) {
    const MachineOperand &Operand = Instr.getOperand(Index);
    bool IsNumber = Operand.isImm() && !Operand.getTargetFlags() && !Instr.isOperandSubregIdx(Index);
    if (Operand.isReg() && (Operand.getReg() || (Operand.isDef() && Index < Instr.getNumExplicitDefs())))
      addRegister(Operand.getReg(), Operand.getSubReg(), flagsOf(Operand),
                  ShowsTies && Operand.isTied() && Operand.isUse() ? Instr.findTiedOperandIdx(Index) : -1);
    else if (IsNumber && isInt<32>(Operand.getImm()))
      addRow(OperandKind::Immediate, Operand.getImm());
    else if (IsNumber && -ExactIntegers < Operand.getImm() && Operand.getImm() < ExactIntegers)
      addRow(OperandKind::WideImmediate, Texts.numberOfOperand(Instr, Index));
    else if (Operand.isMBB() && !Operand.getTargetFlags())
      addRow(OperandKind::Block, positionOf(Operand.getMBB()));
    else if (Operand.isFI() && Operand.getIndex() >= 0)
      addRow(OperandKind::Stack, Operand.getIndex());
    else
      addRow(OperandKind::Text, Texts.numberOfOperand(Instr, Index));
  }

  void addRegister(Register Reg, unsigned Subregister, int Bits, int Tie) {
    if (!Reg.isVirtual())
      return addRow(OperandKind::Physical, numberOf(Reg.asMCReg()), Bits, 0, Tie);
    auto NameOf = [&] { return TRI.getSubRegIndexName(Subregister); };
    addRow(OperandKind::Virtual, idOf(Reg), Bits, Subregister ? SubregisterNames.numberOf(Subregister, NameOf) : 0,
           Tie);
  }

  void addRow(int Kind, int Value, int Bits = 0, int Subregister = 0, int Tie = -1) {
    if (Tie >= 0)
      Ties.insert(Ties.end(), {int(Forms.size()), Tie});
    Forms.push_back(OperandForm::of(Kind, Bits, Subregister));
    Values.push_back(Value);
  }

  void endInstruction(unsigned Opcode, int FlagText, int AnnotationText, int MemoryText, bool IsBundled) {
    Opcodes.push_back(OpcodeNames.numberOf(Opcode, [&] { return MF.getSubtarget().getInstrInfo()->getName(Opcode); }));
    EndOperands.push_back(Forms.size());
    FlagTexts.push_back(FlagText);
    AnnotationTexts.push_back(AnnotationText);
    MemoryTexts.push_back(MemoryText);
    Bundled.push_back(IsBundled);
  }

  const MachineFunction &MF;
  const TargetRegisterInfo &TRI;
  TextWriter &Texts;
  /// By a block's number its place in the layout, and by a virtual register's its place in Virtuals.
  Column Positions, VirtualIds;
  NameList<unsigned> OpcodeNames, RegisterNames, SubregisterNames;
  NameList<const TargetRegisterClass *> ClassNames;

  /// Pairs of a number and a class.
  Column Virtuals;
  Column Forms, Values;
  /// Pairs of an operand's row and the index of the definition that it is tied to.
  Column Ties;
  Column Opcodes, EndOperands, FlagTexts, AnnotationTexts, MemoryTexts, Bundled;
  Column Graph, GapPositions;
};

} // namespace

std::string FunctionWriter::write(const Gaps &Undefined) {
  ColumnWriter Columns(MF, Texts);
  auto AddGaps = [&](const MachineBasicBlock &Block, const MachineInstr *Instr) {
    for (Gaps::Part Part : Undefined.at(Block, Instr)) {
      Instructions.push_back(nullptr);
      Columns.addGap(Part);
    }
  };
  Blocks.clear();
  Instructions.clear();
  for (MachineBasicBlock &Block : MF) {
    Blocks.push_back(&Block);
    for (MachineInstr &Instr : Block.instrs()) {
      AddGaps(Block, &Instr);
      Instructions.push_back(&Instr);
      Columns.addInstruction(Instr);
    }
    AddGaps(Block, nullptr);
    Columns.endBlock(Block);
  }
  return Columns.finish();
}

} // namespace ssara
