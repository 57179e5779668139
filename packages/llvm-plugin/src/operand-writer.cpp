#include "operand-writer.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Function.h"

using namespace llvm;

namespace ssara {
namespace {

void writeRegisterFlags(raw_ostream &OS, const MachineOperand &Operand, bool IsBeforeOpcode) {
  if (Operand.isImplicit())
    OS << (Operand.isDef() ? "implicit-def " : "implicit ");
  const std::pair<bool, StringRef> Flags[] = {
      {Operand.isDef() && !Operand.isImplicit() && !IsBeforeOpcode, "def "},
      {Operand.isInternalRead(), "internal "},
      {Operand.isDead(), "dead "},
      {Operand.isKill(), "killed "},
      {Operand.isUndef(), "undef "},
      {Operand.isEarlyClobber(), "early-clobber "},
      {Operand.getReg().isPhysical() && Operand.isRenamable(), "renamable "},
  };
  for (auto [IsSet, Word] : Flags)
    if (IsSet)
      OS << Word;
}

bool standsBeforeOpcode(const MachineInstr &Instr, unsigned Index) {
  return all_of(make_range(Instr.operands_begin(), Instr.operands_begin() + Index + 1),
                [](const MachineOperand &Each) { return Each.isReg() && Each.isDef() && !Each.isImplicit(); });
}

/// Whether the register is several others side by side, which a mask lists too.
bool isTuple(const TargetRegisterInfo &TRI, MCRegister Reg) {
  for (MCSubRegIndexIterator Part(Reg, &TRI); Part.isValid(); ++Part)
    if (TRI.getSubRegIdxOffset(Part.getSubRegIndex()) >= 32)
      return true;
  return false;
}

} // namespace

OperandWriter::OperandWriter(const MachineFunction &Function)
    : MF(Function), TRI(*Function.getSubtarget().getRegisterInfo()) {
  Written.try_emplace("$noreg", MachineOperand::CreateReg(Register(), false));
}

void OperandWriter::write(raw_ostream &OS, const MachineInstr &Instr, unsigned Index, bool ShowsTies) {
  const MachineOperand &Operand = Instr.getOperand(Index);
  if (Operand.isReg() && (Operand.getReg() || Operand.isDef())) {
    writeRegisterFlags(OS, Operand, Operand.isDef() && standsBeforeOpcode(Instr, Index));
    writeRegister(OS, Operand.getReg(), Operand.getSubReg());
    if (ShowsTies && Operand.isTied() && Operand.isUse())
      OS << "(tied-def " << Instr.findTiedOperandIdx(Index) << ')';
  } else if (Operand.isMBB() && !Operand.getTargetFlags()) {
    OS << "%bb." << Operand.getMBB()->getNumber();
  } else if (Operand.isFI() && Operand.getIndex() >= 0) {
    OS << "%stack." << Operand.getIndex();
  } else if (Operand.isImm() && !Operand.getTargetFlags() && !Instr.isOperandSubregIdx(Index)) {
    OS << Operand.getImm();
  } else {
    SmallString<64> Text;
    raw_svector_ostream Stream(Text);
    if (Operand.isImm() && Instr.isOperandSubregIdx(Index))
      MachineOperand::printSubRegIdx(Stream, Operand.getImm(), &TRI);
    else
      writeOpaque(Stream, Operand);
    Written.try_emplace(Text, Operand).first->second.clearParent();
    OS << Text;
  }
}

void OperandWriter::writeRegister(raw_ostream &OS, Register Reg, unsigned Subregister) {
  if (!Reg.isVirtual()) {
    OS << printReg(Reg, &TRI);
    return;
  }
  OS << '%' << Reg.virtRegIndex();
  if (Subregister)
    OS << '.' << TRI.getSubRegIndexName(Subregister);
  OS << ':' << printRegClassOrBank(Reg, MF.getRegInfo(), &TRI);
}

void OperandWriter::writeOpaque(raw_ostream &OS, const MachineOperand &Operand) {
  auto WriteNumbered = [&](StringRef Prefix, const void *Thing, StringRef Suffix, int64_t Offset) {
    MachineOperand::printTargetFlags(OS, Operand);
    OS << Prefix << numberOf(Thing) << Suffix;
    MachineOperand::printOperandOffset(OS, Offset);
  };
  if (Operand.isReg()) {
    writeRegisterFlags(OS, Operand, false);
    OS << "$noreg";
  } else if (Operand.isFI())
    OS << "%fixed-stack." << Operand.getIndex() - MF.getFrameInfo().getObjectIndexBegin();
  else if (Operand.isRegMask())
    writeMask(OS, Operand.getRegMask());
  else if (Operand.isMetadata() && isa<DILocalVariable>(Operand.getMetadata()))
    // Each inlined call has variables of its own.
    OS << '!' << numberOf(Operand.getMetadata()) << '.' << numberOf(Operand.getParent()->getDebugLoc().getInlinedAt());
  else if (Operand.isMetadata() && !isa<DIExpression>(Operand.getMetadata()))
    WriteNumbered("!", Operand.getMetadata(), "", 0);
  else if (Operand.isMCSymbol())
    WriteNumbered("<mcsymbol ", Operand.getMCSymbol(), ">", Operand.getOffset());
  else if (Operand.isBlockAddress())
    WriteNumbered("blockaddress(", Operand.getBlockAddress(), ")", Operand.getOffset());
  else if (Operand.isGlobal() && !Operand.getGlobal()->hasName())
    WriteNumbered("@", Operand.getGlobal(), "", Operand.getOffset());
  else
    Operand.print(OS, NoSlots, LLT(), std::nullopt, false, false, false, 0, &TRI);
}

void OperandWriter::writeMask(raw_ostream &OS, const uint32_t *Mask) {
  ArrayRef<const uint32_t *> Named = TRI.getRegMasks();
  if (const auto *Found = llvm::find(Named, Mask); Found != Named.end()) {
    OS << StringRef(TRI.getRegMaskNames()[Found - Named.begin()]).lower();
    return;
  }
  std::string Name = "regmask" + std::to_string(numberOf(Mask));
  OS << Name;
  if (Masks.get(Name))
    return;
  std::string Text = "CustomRegMask(";
  raw_string_ostream Stream(Text);
  ListSeparator Comma(",");
  for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg)
    if (!MachineOperand::clobbersPhysReg(Mask, Reg) && !isTuple(TRI, Reg))
      Stream << Comma << printReg(Reg, &TRI);
  Masks[Name] = Text + ")";
}

void OperandWriter::writeMemory(raw_ostream &OS, const MachineMemOperand &Memory) {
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

const MachineOperand *OperandWriter::find(StringRef Text) const {
  auto Found = Written.find(Text);
  return Found == Written.end() ? nullptr : &Found->second;
}

} // namespace ssara
