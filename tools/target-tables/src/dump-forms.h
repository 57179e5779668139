// Asks LLVM which other forms each opcode has, by building an instruction and letting the target's hooks rewrite it.
#pragma once

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Support/JSON.h"

namespace forms {
using namespace llvm;
using Operands = std::vector<MachineOperand>;

/// A function to build instructions in.
struct Workbench {
  Workbench(MachineModuleInfo &MMI, Function &F)
      : MF(MMI.getOrCreateMachineFunction(F)), TII(*MF.getSubtarget().getInstrInfo()),
        TRI(*MF.getSubtarget().getRegisterInfo()), Block(MF.CreateMachineBasicBlock()) {
    MF.push_back(Block);
  }

  /// The largest allocatable class within an operand's, which is the one that the fewest rules restrict.
  const TargetRegisterClass *classOf(const MCOperandInfo &Info) const {
    int Id = TII.getOpRegClassID(Info);
    const TargetRegisterClass *Best = nullptr;
    for (const TargetRegisterClass *RC : TRI.regclasses())
      if (Id >= 0 && RC->isAllocatable() && TRI.getRegClass(Id)->hasSubClassEq(RC) &&
          (!Best || RC->getNumRegs() > Best->getNumRegs()))
        Best = RC;
    return Best;
  }

  /// An instruction whose operands all differ, in place of all earlier ones.
  MachineInstr &build(unsigned Opcode) {
    Block->clear();
    const MCInstrDesc &Desc = TII.get(Opcode);
    MachineInstrBuilder Built = BuildMI(Block, DebugLoc(), Desc);
    for (auto [Index, Info] : enumerate(Desc.operands())) {
      if (const TargetRegisterClass *RC = classOf(Info))
        Built.addReg(MF.getRegInfo().createVirtualRegister(RC), getDefRegState(Index < Desc.getNumDefs()));
      else
        Built.addImm(Index);
    }
    return *Built;
  }

  MachineFunction &MF;
  const TargetInstrInfo &TII;
  const TargetRegisterInfo &TRI;
  MachineBasicBlock *Block;
};

inline Operands operandsOf(const MachineInstr &Instr) {
  return {Instr.explicit_operands().begin(), Instr.explicit_operands().end()};
}

/// For each explicit operand, its index among the old ones, or -1 if LLVM made it anew.
inline json::Array sourcesOf(const MachineInstr &Instr, const Operands &Old) {
  json::Array Sources;
  for (const MachineOperand &Now : Instr.explicit_operands()) {
    auto Same = find_if(Old, [&](const MachineOperand &Was) { return Was.isIdenticalTo(Now); });
    Sources.push_back(Same == Old.end() ? -1 : Same - Old.begin());
  }
  return Sources;
}

/// How LLVM commutes each opcode when the choice of operands is its own.
inline void dumpCommutes(Workbench &Bench, json::Array &All) {
  const TargetInstrInfo &TII = Bench.TII;
  for (unsigned Opcode = TargetOpcode::GENERIC_OP_END + 1; Opcode < TII.getNumOpcodes(); ++Opcode) {
    // RISC-V's pseudo-instructions commute by rewriting an immediate, which must then be a valid one.
    if (!TII.get(Opcode).isCommutable() || TII.getName(Opcode).starts_with("Pseudo"))
      continue;
    MachineInstr &Instr = Bench.build(Opcode);
    Operands Old = operandsOf(Instr);
    if (TII.commuteInstruction(Instr))
      All.push_back(json::Object{{"name", TII.getName(Opcode)},
                                 {"commuted", TII.getName(Instr.getOpcode())},
                                 {"sources", sourcesOf(Instr, Old)}});
  }
}

/// What exchanging two operands makes of the opcode and of a last immediate operand. Null if it cannot be done.
inline json::Value exchange(Workbench &Bench, unsigned Opcode, unsigned First, unsigned Second, int Immediate) {
  MachineInstr &Instr = Bench.build(Opcode);
  unsigned Count = Instr.getNumExplicitOperands();
  MachineOperand &Last = Instr.getOperand(Count - 1);
  if (Immediate >= 0)
    Last.setImm(Immediate);
  if (!Instr.getOperand(First).isReg() || !Instr.getOperand(Second).isReg() ||
      !Bench.TII.findCommutedOpIndices(Instr, First, Second) ||
      !Bench.TII.commuteInstruction(Instr, false, First, Second) || Instr.getNumExplicitOperands() != Count)
    return nullptr;
  return json::Array{Bench.TII.getName(Instr.getOpcode()), Immediate < 0 ? -1 : Instr.getOperand(Count - 1).getImm()};
}

/// Every pair of operands that LLVM can exchange, for each value of an immediate that says what the instruction does.
inline json::Array dumpExchanges(Workbench &Bench) {
  json::Array All;
  for (unsigned Opcode = TargetOpcode::GENERIC_OP_END + 1; Opcode < Bench.TII.getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = Bench.TII.get(Opcode);
    if (!Desc.isCommutable())
      continue;
    const MCOperandInfo &Last = Desc.operands().back();
    bool HasImmediate = Bench.TII.getOpRegClassID(Last) < 0;
    // A conditional move has only sixteen conditions.
    int Values = !HasImmediate ? 0 : Bench.TII.getName(Opcode).contains("CMOV") ? 16 : 256;
    for (unsigned First = Desc.getNumDefs(); First < Desc.getNumOperands(); ++First) {
      for (unsigned Second = First + 1; Second < Desc.getNumOperands(); ++Second) {
        auto IsRegister = [&](unsigned At) { return Desc.operands()[At].OperandType == MCOI::OPERAND_REGISTER; };
        if (!IsRegister(First) || !IsRegister(Second))
          continue;
        json::Array Results;
        for (int Immediate = HasImmediate ? 0 : -1; Immediate < Values; ++Immediate)
          Results.push_back(exchange(Bench, Opcode, First, Second, Immediate));
        All.push_back(json::Object{{"name", Bench.TII.getName(Opcode)},
                                   {"operands", json::Array{First, Second}},
                                   {"results", std::move(Results)}});
      }
    }
  }
  return All;
}

/// Folds a slot into one operand, and into the use that is tied to it. Null if LLVM will not.
inline json::Value fold(Workbench &Bench, unsigned Opcode, unsigned Index, unsigned Alignment) {
  MachineInstr &Instr = Bench.build(Opcode);
  MachineOperand &Operand = Instr.getOperand(Index);
  if (!Operand.isReg() || (Operand.isTied() && Operand.isUse()))
    return nullptr;
  if (Operand.isTied())
    Instr.getOperand(Instr.findTiedOperandIdx(Index)).setReg(Operand.getReg());
  // LLVM keeps a load apart from an instruction that would then wait for an input that it does not need.
  if (Index > 1 && Instr.getOperand(1).isReg() && Instr.getOperand(1).isUse())
    Instr.getOperand(1).setIsUndef();
  unsigned Size = Bench.TRI.getSpillSize(*Bench.MF.getRegInfo().getRegClass(Operand.getReg()));
  int Slot = Bench.MF.getFrameInfo().CreateSpillStackObject(Size, Align(Alignment));
  Operands Old = operandsOf(Instr);
  MachineInstr *Folded = Bench.TII.foldMemoryOperand(Instr, {Index}, Slot);
  if (!Folded)
    return nullptr;
  json::Array Immediates;
  for (const MachineOperand &Each : Folded->explicit_operands())
    Immediates.push_back(Each.isImm() ? json::Value(Each.getImm()) : nullptr);
  return json::Object{{"name", Bench.TII.getName(Opcode)},
                      {"operand", Index},
                      {"alignment", Alignment},
                      {"folded", Bench.TII.getName(Folded->getOpcode())},
                      {"sources", sourcesOf(*Folded, Old)},
                      {"immediates", std::move(Immediates)}};
}

/// Each operand that can be a slot, with the least alignment that allows it.
inline json::Array dumpFolds(Workbench &ForSize, Workbench &ForSpeed) {
  json::Array All;
  for (unsigned Opcode = TargetOpcode::GENERIC_OP_END + 1; Opcode < ForSize.TII.getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = ForSize.TII.get(Opcode);
    if (any_of(Desc.operands(), [](const MCOperandInfo &Info) { return Info.OperandType == MCOI::OPERAND_MEMORY; }))
      continue;
    for (unsigned Index = 0; Index < Desc.getNumOperands(); ++Index) {
      std::optional<std::string> Known;
      for (unsigned Alignment : {1, 16, 32, 64}) {
        json::Value Fold = fold(ForSize, Opcode, Index, Alignment);
        json::Object *Found = Fold.getAsObject();
        if (!Found || Known == Found->getString("folded"))
          continue;
        Known = Found->getString("folded")->str();
        (*Found)["isFast"] = fold(ForSpeed, Opcode, Index, Alignment).getAsObject() != nullptr;
        All.push_back(std::move(Fold));
      }
    }
  }
  return All;
}

} // namespace forms
