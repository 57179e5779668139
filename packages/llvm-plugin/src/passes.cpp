// The passes, and their places in LLVM's pipeline.
#include "errand.h"
#include "tables-check.h"

#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/Module.h"
#include "llvm/PassRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace ssara {
namespace {

/// A GPU's function info changes when it spills. From so many instructions on, it pays to be ready for that.
constexpr unsigned LikelyToSpill = 1000;

std::optional<Session> TheSession;
/// The last function that this thread has given to ssara, or said that it has not.
thread_local const Function *LastMet = nullptr;

/// Whether clang made the module for the host's side of a HIP, CUDA or OpenMP program.
bool isHostCode(const Module &M) {
  auto IsMark = [](const GlobalValue &Value) {
    StringRef Name = Value.getName();
    return Name.starts_with("__hip_") || Name.starts_with("__cuda_") || Name.starts_with("__cudaRegister");
  };
  StringRef Source = M.getSourceFileName();
  return M.getModuleFlag("openmp") || Source.ends_with(".hip") || Source.ends_with(".cu") ||
         any_of(M.global_values(), IsMark);
}

bool hasVirtualRegisters(const MachineRegisterInfo &MRI) {
  return any_of(seq(MRI.getNumVirtRegs()),
                [&](unsigned Index) { return !MRI.reg_nodbg_empty(Register::index2VirtReg(Index)); });
}

/// A late pass adds the thunks of -mretpoline and its like to the module, so they miss all passes before the barrier.
/// It fills in their code too, and needs only the block that instruction selection would have made.
void selectThunk(MachineFunction &MF) {
  MF.push_back(MF.CreateMachineBasicBlock(&MF.getFunction().getEntryBlock()));
  MF.getProperties().resetIsSSA().setNoPHIs().setTiedOpsRewritten();
  MF.getRegInfo().freezeReservedRegs();
}

class SsaraPass : public MachineFunctionPass {
protected:
  SsaraPass(char &Id, const Anchor &Anchored)
      : MachineFunctionPass(Id), Place(Anchored), SkipsHostCode(Place.IsHost && !TheSession->takesHostCode()) {}

  /// A private child starts while LLVM selects the first function's instructions.
  bool doInitialization(Module &M) override {
    IsIdle = SkipsHostCode && isHostCode(M);
    if (!IsIdle && any_of(M, [](const Function &F) { return !F.isDeclarationForLinker(); }))
      TheSession->start(M);
    return MachineFunctionPass::doInitialization(M);
  }

  LiveIntervals &intervals() { return getAnalysis<LiveIntervalsWrapperPass>().getLIS(); }

  /// Does what a reply will need done. It takes long enough to be left for the time in which ssara works.
  void prepareFor(const MachineFunction &MF) {
    if (Names)
      return;
    checkTables(Place, MF.getTarget());
    Names.emplace(MF.getSubtarget()).readAheadFor(MF);
    if (!Place.IsHost && MF.getInstructionCount() >= LikelyToSpill)
      Names->readAheadForFunctionInfo();
  }

  Anchor Place;
  bool SkipsHostCode;
  bool IsIdle = false;
  std::optional<TargetNames> Names;
};

/// Gives ssara each function as soon as LLVM has it ready, and goes on with the next one.
class Send final : public SsaraPass {
public:
  static inline char ID;
  explicit Send(const Anchor &Anchored) : SsaraPass(ID, Anchored) {}
  StringRef getPassName() const override { return "ssara: send the function ahead"; }

  std::unique_ptr<Errand> take(const MachineFunction &MF) { return std::move(Errands[&MF]); }

private:
  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<LiveIntervalsWrapperPass>().setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (!IsIdle)
      (Errands[&MF] = std::make_unique<Errand>(*TheSession, MF, intervals()))->sendOn(Thread);
    return false;
  }

  DenseMap<const MachineFunction *, std::unique_ptr<Errand>> Errands;
  /// With more, one compiler would keep several of the server's workers alive, and gain little.
  DefaultThreadPool Thread{hardware_concurrency(1)};
};

/// Makes LLVM take all functions through the passes before it, and only then through those behind it.
class Barrier final : public ModulePass {
public:
  static inline char ID;
  Barrier() : ModulePass(ID) {}
  StringRef getPassName() const override { return "ssara: finish sending"; }

private:
  void getAnalysisUsage(AnalysisUsage &Usage) const override { Usage.setPreservesAll(); }
  bool runOnModule(Module &) override { return false; }
};

/// Gives every virtual register its place, so that LLVM's allocators find nothing to do.
class Allocate final : public SsaraPass {
public:
  static inline char ID;
  explicit Allocate(const Anchor &Anchored = {}, Send *Earlier = nullptr) : SsaraPass(ID, Anchored), Sender(Earlier) {}

  /// Whether ssara has chosen the final order of the function that it had last.
  bool KeepsOrder = false;

private:
  /// The intervals are kept, since a function that is left to LLVM needs their gaps.
  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    if (!Sender) {
      Usage.addRequired<LiveIntervalsWrapperPass>().addPreserved<LiveIntervalsWrapperPass>();
      Usage.addRequired<SlotIndexesWrapperPass>().addPreserved<SlotIndexesWrapperPass>();
      Usage.addRequired<MachineDominatorTreeWrapperPass>().addPreserved<MachineDominatorTreeWrapperPass>();
    }
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (IsIdle)
      return false;
    LastMet = &MF.getFunction();
    std::unique_ptr<Errand> Asked = Sender ? Sender->take(MF) : std::make_unique<Errand>(*TheSession, MF, intervals());
    if (!Asked) {
      selectThunk(MF);
      return true;
    }
    Asked->await([&] { prepareFor(MF); });
    prepareFor(MF);
    bool IsAllocated = Asked->apply(*Names);
    KeepsOrder = Asked->keepsOrder() && !MF.getFunction().hasOptNone();
    if (!IsAllocated)
      return false;
    if (!Sender) {
      getAnalysis<MachineDominatorTreeWrapperPass>().getDomTree().recalculate(MF);
      getAnalysis<SlotIndexesWrapperPass>().getSI().reanalyze(MF);
      intervals().reanalyze(MF);
    }
    return true;
  }

  Send *Sender;
};

/// One stands on each side of LLVM's post-RA scheduler. That has no switch for one function, but skips an `optnone`
/// one.
template <bool IsBefore> class KeepOrder final : public MachineFunctionPass {
public:
  static inline char ID;
  explicit KeepOrder(const Allocate &Pass) : MachineFunctionPass(ID), Allocator(Pass) {}
  StringRef getPassName() const override { return "ssara: keep the order of the instructions"; }

private:
  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (Allocator.KeepsOrder && IsBefore)
      MF.getFunction().addFnAttr(Attribute::OptimizeNone);
    else if (Allocator.KeepsOrder)
      MF.getFunction().removeFnAttr(Attribute::OptimizeNone);
    return false;
  }

  const Allocate &Allocator;
};

/// Notes the function as LLVM's allocators get it.
class BeginAudit final : public SsaraPass {
public:
  static inline char ID;
  explicit BeginAudit(const Anchor &Anchored = {}) : SsaraPass(ID, Anchored) {}

  std::optional<FunctionWriter> Writer;
  std::string Before;

private:
  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<LiveIntervalsWrapperPass>().setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    LastMet = &MF.getFunction();
    if (IsIdle)
      return false;
    prepareFor(MF);
    Before = Writer.emplace(MF).write({MF, intervals()});
    return false;
  }
};

/// Has ssara prove what they made of it.
class EndAudit final : public MachineFunctionPass {
public:
  static inline char ID;
  explicit EndAudit(BeginAudit &First) : MachineFunctionPass(ID), Begin(First) {}
  StringRef getPassName() const override { return "ssara: prove LLVM's allocation"; }

private:
  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    // LLVM has already reported a failure of its own, and left placeholders in the code.
    if (Begin.Writer && !MF.getProperties().hasFailedRegAlloc()) {
      std::string Request = TheSession->requestFor(MF, *Begin.Writer, Begin.Before + Begin.Writer->write({}));
      TheSession->use(TheSession->courier()->ask(Request), MF, *Begin.Writer,
                      [](const NewFunction &) { return Error::success(); });
    }
    Begin.Writer.reset();
    return false;
  }

  BeginAudit &Begin;
};

/// Follows each of LLVM's allocators in a pipeline that may lack ssara's pass, so that no function escapes in silence.
template <bool MayBeHost> class Witness final : public SsaraPass {
public:
  static inline char ID;
  Witness() : SsaraPass(ID, {"", "", "", "", "", MayBeHost}) {}

private:
  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<TargetPassConfig>().setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (IsIdle || std::exchange(LastMet, &MF.getFunction()) == &MF.getFunction())
      return false;
    if (!getAnalysis<TargetPassConfig>().getOptimizeRegAlloc())
      TheSession->giveUp(MF, "-optimize-regalloc=false takes ssara's place out of the pipeline");
    else if (hasVirtualRegisters(MF.getRegInfo()))
      TheSession->giveUp(MF, "the pipeline starts after the pass that ssara follows");
    return false;
  }
};

RegisterPass<Witness<false>> WitnessName("ssara-witness", "ssara: tell of a function that it did not get");
RegisterPass<Witness<true>> HostWitnessName("ssara-host-witness", "ssara: tell of a function that it did not get");
RegisterPass<Allocate> AllocateName("ssara", "ssara: allocate registers");
RegisterPass<BeginAudit> BeginAuditName("ssara-audit", "ssara: note the function for an audit");

AnalysisID passNamed(StringRef Name) {
  const PassInfo *Info = PassRegistry::getPassRegistry()->getPassInfo(Name);
  if (!Info)
    reportFatalUsageError("ssara: this LLVM has no pass " + Name);
  return Info->getTypeInfo();
}

bool hasPostRaScheduler() {
  const cl::Option *Switch = cl::getRegisteredOptions().lookup("disable-post-ra");
  return !Switch || Switch->getNumOccurrences() == 0;
}

bool maySendAhead(const Anchor &Place, const TargetPassConfig &Config) {
  // On a GPU, and in the order of the call graph, a caller's allocation depends on the finished code of its callees.
  if (!Place.IsHost || Config.requiresCodeGenSCCOrder() || TargetPassConfig::hasLimitedCodeGenPipeline())
    return false;
  // A full LTO would hold the whole program's machine code at once, and ThinLTO keeps all cores busy as it is.
  return !TheSession->isInLinker();
}

void addPasses(const Anchor &Place, TargetPassConfig &Config) {
  if (TargetPassConfig::hasLimitedCodeGenPipeline() || !Config.getOptimizeRegAlloc())
    for (StringRef Allocator : {"greedy", "regallocbasic", "regallocfast"})
      Config.insertPass(passNamed(Allocator), Place.IsHost ? &Witness<true>::ID : &Witness<false>::ID);
  if (!Config.getOptimizeRegAlloc())
    return;
  AnalysisID Before = passNamed(Place.Before);
  if (TheSession->isAudit()) {
    auto *Begin = new BeginAudit(Place);
    Config.insertPass(Before, Begin);
    Config.insertPass(passNamed(Place.After), new EndAudit(*Begin));
    return;
  }
  Send *Sender = nullptr;
  if (maySendAhead(Place, Config)) {
    Config.insertPass(Before, Sender = new Send(Place));
    Config.insertPass(Before, new Barrier);
  }
  auto *Allocator = new Allocate(Place, Sender);
  Config.insertPass(Before, Allocator);
  if (*Place.BeforeScheduler && !TargetPassConfig::hasLimitedCodeGenPipeline() && hasPostRaScheduler()) {
    Config.insertPass(passNamed(Place.BeforeScheduler), new KeepOrder<true>(*Allocator));
    Config.insertPass(&PostMachineSchedulerID, new KeepOrder<false>(*Allocator));
  }
}

} // namespace
} // namespace ssara

void ssaraStart(const ssara::Settings &Settings) {
  // Several loaders may share this library. The first one's options hold.
  if (ssara::TheSession)
    return;
  ssara::TheSession.emplace(Settings);
  static RegisterTargetPassConfigCallback Callback(
      [Anchors = Settings.Anchors](TargetMachine &Machine, PassManagerBase &, TargetPassConfig *Config) {
        if (Machine.getOptLevel() == CodeGenOptLevel::None)
          return;
        for (const ssara::Anchor *Place = Anchors; Place->Architecture; ++Place)
          if (ssara::isAnchorOf(*Place, Machine))
            ssara::addPasses(*Place, *Config);
      });
}
