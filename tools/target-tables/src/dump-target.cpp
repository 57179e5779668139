// Prints what LLVM knows of one target as JSON. `generate.ts` builds it, runs it and packs the result.
//
//   dump-target TRIPLE CPU:FEATURES...
//
// Each CPU:FEATURES names a subtarget whose hardware mode is wanted. Sizes that depend on the mode come from the first.

#include "dump-forms.h"

#include "llvm/CodeGen/MachineOperand.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using Subtargets = std::vector<const TargetSubtargetInfo *>;

static std::string registerName(const TargetRegisterInfo &TRI, MCRegister Reg) {
  return StringRef(TRI.getName(Reg)).lower();
}

static std::string className(const TargetRegisterInfo &TRI, const TargetRegisterClass *RC) {
  return StringRef(TRI.getRegClassName(RC)).lower();
}

template <typename Range> static json::Array registerNames(const TargetRegisterInfo &TRI, const Range &Regs) {
  json::Array Names;
  for (MCRegister Reg : Regs)
    Names.push_back(registerName(TRI, Reg));
  return Names;
}

static json::Array dumpRegisters(const TargetRegisterInfo &TRI) {
  json::Array All;
  for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg) {
    json::Array Units;
    for (MCRegUnit Unit : TRI.regunits(Reg))
      Units.push_back(static_cast<unsigned>(Unit));
    All.push_back(json::Object{{"name", registerName(TRI, Reg)},
                               {"units", std::move(Units)},
                               {"encoding", TRI.getEncodingValue(Reg)},
                               {"constant", TRI.isConstantPhysReg(Reg)}});
  }
  return All;
}

static json::Array dumpClasses(const TargetRegisterInfo &TRI) {
  json::Array All;
  for (const TargetRegisterClass *RC : TRI.regclasses()) {
    json::Object Subregs;
    for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index)
      if (TRI.getSubClassWithSubReg(RC, Index) == RC) {
        const TargetRegisterClass *Sub = TRI.getSubRegisterClass(RC, Index);
        Subregs[StringRef(TRI.getSubRegIndexName(Index)).lower()] = Sub ? className(TRI, Sub) : "";
      }
    All.push_back(json::Object{{"name", className(TRI, RC)},
                               {"bits", static_cast<unsigned>(TRI.getRegSizeInBits(*RC).getKnownMinValue())},
                               {"spillSize", TRI.getSpillSize(*RC)},
                               {"spillAlignment", RC->isAllocatable() ? TRI.getSpillAlign(*RC).value() : 0},
                               {"allocatable", RC->isAllocatable()},
                               {"targetFlags", RC->TSFlags},
                               {"registers", registerNames(TRI, RC->getRegisters())},
                               {"subregClasses", std::move(Subregs)}});
  }
  return All;
}

static json::Array dumpSubregIndices(const TargetRegisterInfo &TRI) {
  json::Array All;
  for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index)
    All.push_back(json::Object{{"name", StringRef(TRI.getSubRegIndexName(Index)).lower()},
                               {"offset", TRI.getSubRegIdxOffset(Index)},
                               {"bits", TRI.getSubRegIdxSize(Index)}});
  return All;
}

static json::Array dumpMasks(const TargetRegisterInfo &TRI) {
  json::Array All;
  for (auto [Name, Mask] : zip(TRI.getRegMaskNames(), TRI.getRegMasks())) {
    json::Array Preserved;
    for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg)
      if (!MachineOperand::clobbersPhysReg(Mask, Reg))
        Preserved.push_back(registerName(TRI, Reg));
    All.push_back(json::Object{{"name", StringRef(Name).lower()}, {"preserved", std::move(Preserved)}});
  }
  return All;
}

static json::Array dumpOpcodes(const Subtargets &Modes) {
  const TargetInstrInfo &TII = *Modes[0]->getInstrInfo();
  const TargetRegisterInfo &TRI = *Modes[0]->getRegisterInfo();
  json::Array All;
  for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = TII.get(Opcode);
    json::Array Operands;
    for (auto [Index, Info] : enumerate(Desc.operands())) {
      json::Array Classes;
      for (const TargetSubtargetInfo *Mode : Modes) {
        int Id = Mode->getInstrInfo()->getOpRegClassID(Info);
        Classes.push_back(Id < 0 ? "" : className(TRI, TRI.getRegClass(Id)));
      }
      Operands.push_back(json::Object{{"classes", std::move(Classes)},
                                      {"type", Info.OperandType},
                                      {"tiedTo", Desc.getOperandConstraint(Index, MCOI::TIED_TO)},
                                      {"earlyClobber", Desc.getOperandConstraint(Index, MCOI::EARLY_CLOBBER) >= 0}});
    }
    // The flags are text because JavaScript's numbers hold only 53 bits.
    All.push_back(json::Object{{"name", TII.getName(Opcode)},
                               {"flags", std::to_string(Desc.Flags)},
                               {"targetFlags", std::to_string(Desc.TSFlags)},
                               {"defs", Desc.getNumDefs()},
                               {"operands", std::move(Operands)},
                               {"implicitDefs", registerNames(TRI, Desc.implicit_defs())},
                               {"implicitUses", registerNames(TRI, Desc.implicit_uses())}});
  }
  return All;
}

/// With `FoldsMemory`, what a machine with memory operands has. The first subtarget is asked.
static json::Object dumpForms(TargetMachine &TM, Module &Functions, bool FoldsMemory) {
  MachineModuleInfo MMI(&TM);
  json::Array Commutes;
  if (!FoldsMemory) {
    for (Function &F : Functions) {
      forms::Workbench Bench(MMI, F);
      Bench.MF.getRegInfo().freezeReservedRegs();
      forms::dumpCommutes(Bench, Commutes);
    }
    return json::Object{{"commutes", std::move(Commutes)}, {"exchanges", json::Array()}, {"folds", json::Array()}};
  }
  Function &Fast = *Functions.begin();
  auto *Small = Function::Create(Fast.getFunctionType(), Function::ExternalLinkage, "small", Functions);
  Small->copyAttributesFrom(&Fast);
  Small->addFnAttr(Attribute::OptimizeForSize);
  forms::Workbench ForSpeed(MMI, Fast), ForSize(MMI, *Small);
  return json::Object{{"commutes", std::move(Commutes)},
                      {"exchanges", forms::dumpExchanges(ForSpeed)},
                      {"folds", forms::dumpFolds(ForSize, ForSpeed)}};
}

template <typename Entry> static json::Object dumpImplications(ArrayRef<Entry> Entries, const MCSubtargetInfo &STI) {
  json::Object All;
  for (const Entry &Each : Entries) {
    json::Array Implied;
    for (const SubtargetFeatureKV &Feature : STI.getAllProcessorFeatures())
      if (Each.Implies.getAsBitset().test(Feature.Value))
        Implied.push_back(Feature.Key);
    All[Each.Key] = std::move(Implied);
  }
  return All;
}

#define FLAG(Name) {#Name, static_cast<int>(MCID::Name)}

int main(int Count, char **Arguments) {
  if (Count < 3) {
    errs() << "usage: dump-target TRIPLE CPU:FEATURES...\n";
    return 2;
  }
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  Triple TT(Arguments[1]);
  std::string Error;
  const Target *Found = TargetRegistry::lookupTarget(TT, Error);
  if (!Found) {
    errs() << Error << "\n";
    return 1;
  }
  std::unique_ptr<TargetMachine> TM(Found->createTargetMachine(TT, "", "", TargetOptions(), std::nullopt));
  LLVMContext Context;
  Module Empty("empty", Context);
  Empty.setDataLayout(TM->createDataLayout());
  Subtargets Modes;
  for (int At = 2; At < Count; ++At) {
    auto [Cpu, Features] = StringRef(Arguments[At]).split(':');
    auto *F = Function::Create(FunctionType::get(Type::getVoidTy(Context), false), Function::ExternalLinkage, "f", Empty);
    F->addFnAttr("target-cpu", Cpu);
    F->addFnAttr("target-features", Features);
    Modes.push_back(TM->getSubtargetImpl(*F));
  }
  const TargetRegisterInfo &TRI = *Modes[0]->getRegisterInfo();

  outs() << json::Value(json::Object{
      {"llvmVersion", LLVM_VERSION_STRING},
      {"flagBits",
       json::Object{FLAG(PreISelOpcode), FLAG(Variadic), FLAG(Pseudo), FLAG(Meta), FLAG(Return), FLAG(Call),
                    FLAG(Barrier), FLAG(Terminator), FLAG(Branch), FLAG(IndirectBranch), FLAG(Compare), FLAG(MoveImm),
                    FLAG(MoveReg), FLAG(MayLoad), FLAG(MayStore), FLAG(MayRaiseFPException), FLAG(NotDuplicable),
                    FLAG(UnmodeledSideEffects), FLAG(Commutable), FLAG(Rematerializable), FLAG(CheapAsAMove),
                    FLAG(ExtraSrcRegAllocReq), FLAG(ExtraDefRegAllocReq), FLAG(Convergent), FLAG(Trap)}},
      {"registers", dumpRegisters(TRI)},
      {"classes", dumpClasses(TRI)},
      {"subregIndices", dumpSubregIndices(TRI)},
      {"masks", dumpMasks(TRI)},
      {"opcodes", dumpOpcodes(Modes)},
      {"forms", dumpForms(*TM, Empty, TT.isX86())},
      {"processors", dumpImplications(Modes[0]->getAllProcessorDescriptions(), *Modes[0])},
      {"features", dumpImplications(Modes[0]->getAllProcessorFeatures(), *Modes[0])}});
}
