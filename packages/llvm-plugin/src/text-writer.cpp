#include "text-writer.h"
#include "llvm-versions.h"

#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Function.h"

using namespace llvm;

namespace ssara {
namespace {

/// The other flags say what values may be assumed, which allocation never asks. They stay on the instruction.
constexpr std::pair<MachineInstr::MIFlag, StringLiteral> InstructionFlags[] = {
    {MachineInstr::FrameSetup, "frame-setup"},
    {MachineInstr::FrameDestroy, "frame-destroy"},
    {MachineInstr::NoFPExcept, "nofpexcept"},
    {MachineInstr::NoConvergent, "noconvergent"},
};

/// Whether the register is several others side by side, which a mask lists too.
bool isTuple(const TargetRegisterInfo &TRI, MCRegister Reg) {
  for (MCSubRegIndexIterator Part(Reg, &TRI); Part.isValid(); ++Part)
    if (TRI.getSubRegIdxOffset(Part.getSubRegIndex()) >= 32)
      return true;
  return false;
}

bool isPlainNoRegister(const MachineOperand &Operand) {
  return Operand.isReg() && Operand.isUse() && !Operand.isImplicit() && !Operand.isUndef();
}

} // namespace

TextWriter::TextWriter(const MachineFunction &Function)
    : MF(Function), TRI(*Function.getSubtarget().getRegisterInfo()), All(1, '\0'), Operands(1) {
  NoRegister = numberOf("$noreg");
  Operands[NoRegister] = MachineOperand::CreateReg(Register(), false);
}

int TextWriter::numberOf(StringRef Text) {
  if (Text.empty())
    return 0;
  auto [Entry, IsNew] = Numbers.try_emplace(Text, Operands.size());
  if (IsNew) {
    (All += Text) += '\0';
    Operands.emplace_back();
  }
  return Entry->second;
}

int TextWriter::numberOfOperand(const MachineInstr &Instr, unsigned Index) {
  const MachineOperand &Operand = Instr.getOperand(Index);
  if (isPlainNoRegister(Operand))
    return NoRegister;
  if (int Known = Operand.isRegMask() ? Masks.lookup(Operand.getRegMask()) : 0)
    return Known;
  SmallString<64> Text;
  raw_svector_ostream OS(Text);
  writeOperand(OS, Instr, Index);
  int Number = numberOf(Text);
  if (!Operands[Number])
    Operands[Number].emplace(Operand).clearParent();
  if (Operand.isRegMask())
    Masks[Operand.getRegMask()] = Number;
  return Number;
}

void TextWriter::writeOperand(raw_ostream &OS, const MachineInstr &Instr, unsigned Index) {
  const MachineOperand &Operand = Instr.getOperand(Index);
  auto WriteSerial = [&](StringRef Prefix, const void *Thing, StringRef Suffix, int64_t Offset) {
    MachineOperand::printTargetFlags(OS, Operand);
    OS << Prefix << serialOf(Thing) << Suffix;
    MachineOperand::printOperandOffset(OS, Offset);
  };
  if (Operand.isImm() && Instr.isOperandSubregIdx(Index))
    MachineOperand::printSubRegIdx(OS, Operand.getImm(), &TRI);
  else if (Operand.isImm() && !Operand.getTargetFlags())
    OS << Operand.getImm();
  else if (Operand.isFI())
    OS << "%fixed-stack." << Operand.getIndex() - MF.getFrameInfo().getObjectIndexBegin();
  else if (Operand.isRegMask())
    writeMask(OS, Operand.getRegMask());
  else if (Operand.isMetadata() && isa<DILocalVariable>(Operand.getMetadata()))
    // Each inlined call has variables of its own.
    OS << '!' << serialOf(Operand.getMetadata()) << '.' << serialOf(Instr.getDebugLoc().getInlinedAt());
  else if (Operand.isMetadata() && !isa<DIExpression>(Operand.getMetadata()))
    WriteSerial("!", Operand.getMetadata(), "", 0);
  else if (Operand.isMCSymbol())
    WriteSerial("<mcsymbol ", Operand.getMCSymbol(), ">", Operand.getOffset());
  else if (Operand.isBlockAddress())
    WriteSerial("blockaddress(", Operand.getBlockAddress(), ")", Operand.getOffset());
  else if (Operand.isGlobal() && !Operand.getGlobal()->hasName())
    WriteSerial("@", Operand.getGlobal(), "", Operand.getOffset());
  else
    Operand.print(OS, NoSlots, LLT(), std::nullopt, /*PrintDef=*/true, false, false, 0, &TRI);
}

void TextWriter::writeMask(raw_ostream &OS, const uint32_t *Mask) {
  ArrayRef<const uint32_t *> Named = TRI.getRegMasks();
  if (const auto *Found = llvm::find(Named, Mask); Found != Named.end()) {
    OS << StringRef(TRI.getRegMaskNames()[Found - Named.begin()]).lower();
    return;
  }
  OS << "CustomRegMask(";
  ListSeparator Comma(",");
  for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg)
    if (!MachineOperand::clobbersPhysReg(Mask, Reg) && !isTuple(TRI, Reg))
      OS << Comma << printReg(Reg, &TRI);
  OS << ')';
}

int TextWriter::numberOfFlags(const MachineInstr &Instr) {
  SmallString<64> Text;
  for (auto [Flag, Word] : InstructionFlags)
    if (Instr.getFlag(Flag))
      Text.append({Text.empty() ? "" : " ", Word});
  // ssara refuses this word, and so leaves the function to LLVM.
  if (uint64_t Unknown = Instr.getFlags() & ~(2 * uint64_t(lastFlag<MachineInstr>(Newest())) - 1))
    Text = "bit-" + std::to_string(countr_zero(Unknown));
  return numberOf(Text);
}

/// ssara need know only that the symbols exist, since an instruction that has one must stay single.
int TextWriter::numberOfAnnotations(const MachineInstr &Instr) {
  SmallVector<std::string, 0> Parts;
  if (Instr.getPreInstrSymbol())
    Parts.push_back("pre-instr-symbol <mcsymbol >");
  if (Instr.getPostInstrSymbol())
    Parts.push_back("post-instr-symbol <mcsymbol >");
  if (unsigned Number = Instr.peekDebugInstrNum())
    Parts.push_back("debug-instr-number " + std::to_string(Number));
  return Parts.empty() ? 0 : numberOf(join(Parts, ", "));
}

int TextWriter::numberOfMemory(const MachineInstr &Instr) {
  if (Instr.memoperands_empty())
    return 0;
  SmallString<128> Text;
  raw_svector_ostream OS(Text);
  ListSeparator Comma;
  for (const MachineMemOperand *Memory : Instr.memoperands())
    writeMemory(OS << Comma, *Memory);
  return numberOf(Text);
}

void TextWriter::writeMemory(raw_ostream &OS, const MachineMemOperand &Memory) {
  // The IR's values and alias information stay behind, on the instruction itself.
  const PseudoSourceValue *Source = Memory.getPseudoValue();
  MachinePointerInfo Pointer(Memory.getAddrSpace());
  if (Source && Source->kind() <= PseudoSourceValue::FixedStack)
    Pointer = Memory.getPointerInfo();
  MachineMemOperand Bare(Pointer, Memory.getFlags(), Memory.getMemoryType(), Memory.getAlign(), AAMDNodes(), nullptr,
                         Memory.getSyncScopeID(), Memory.getSuccessOrdering(), Memory.getFailureOrdering());
  Bare.print(OS, NoSlots, SyncScopes, MF.getFunction().getContext(), &MF.getFrameInfo(),
             MF.getSubtarget().getInstrInfo());
}

} // namespace ssara
