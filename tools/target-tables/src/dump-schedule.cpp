// Prints the scheduling models of one target's processors as JSON.
//
//   dump-schedule TRIPLE

#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

/// Null where the model says nothing of the class, or decides by an instruction's operands.
static json::Value dumpClass(const MCSubtargetInfo &STI, unsigned Index) {
  const MCSchedModel &Model = STI.getSchedModel();
  const MCSchedClassDesc &Class = *Model.getSchedClassDesc(Index);
  if (!Class.isValid() || Class.isVariant())
    return nullptr;
  json::Array Resources;
  for (const MCWriteProcResEntry &Use : make_range(STI.getWriteProcResBegin(&Class), STI.getWriteProcResEnd(&Class))) {
    const MCProcResourceDesc &Resource = *Model.getProcResource(Use.ProcResourceIdx);
    Resources.push_back(json::Object{
        {"name", Resource.Name}, {"count", Resource.NumUnits}, {"cycles", Use.ReleaseAtCycle - Use.AcquireAtCycle}});
  }
  return json::Object{{"latency", MCSchedModel::computeInstrLatency(STI, Class)}, {"resources", std::move(Resources)}};
}

static json::Object dumpModel(const MCSubtargetInfo &STI) {
  const MCSchedModel &Model = STI.getSchedModel();
  json::Array Classes;
  for (unsigned Index = 0; Model.hasInstrSchedModel() && Index < Model.NumSchedClasses; ++Index)
    Classes.push_back(dumpClass(STI, Index));
  return json::Object{{"processors", json::Array()},
                      {"issueWidth", Model.IssueWidth},
                      {"window", Model.isOutOfOrder() ? Model.MicroOpBufferSize : 0},
                      {"classes", std::move(Classes)}};
}

int main(int Count, char **Arguments) {
  if (Count != 2) {
    errs() << "usage: dump-schedule TRIPLE\n";
    return 2;
  }
  InitializeAllTargetInfos();
  InitializeAllTargetMCs();
  Triple TT(Arguments[1]);
  std::string Error;
  const Target *Found = TargetRegistry::lookupTarget(TT, Error);
  if (!Found) {
    errs() << Error << "\n";
    return 1;
  }
  std::unique_ptr<MCInstrInfo> Instructions(Found->createMCInstrInfo());
  json::Object Classes;
  for (unsigned Opcode = 0; Opcode < Instructions->getNumOpcodes(); ++Opcode)
    Classes[Instructions->getName(Opcode)] = Instructions->get(Opcode).getSchedClass();

  std::unique_ptr<MCSubtargetInfo> Generic(Found->createMCSubtargetInfo(TT, "", ""));
  std::vector<const MCSchedModel *> Seen;
  json::Array Models;
  for (const SubtargetSubTypeKV &Processor : Generic->getAllProcessorDescriptions()) {
    size_t At = find(Seen, Processor.SchedModel) - Seen.begin();
    if (At == Seen.size()) {
      Seen.push_back(Processor.SchedModel);
      std::unique_ptr<MCSubtargetInfo> STI(Found->createMCSubtargetInfo(TT, Processor.Key, ""));
      Models.push_back(dumpModel(*STI));
    }
    Models[At].getAsObject()->getArray("processors")->push_back(Processor.Key);
  }
  outs() << json::Value(json::Object{{"classOf", std::move(Classes)}, {"models", std::move(Models)}});
}
