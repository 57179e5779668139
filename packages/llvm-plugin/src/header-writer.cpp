#include "header-writer.h"
#include "stated-attributes.h"

#include "llvm/CodeGen/MIRYamlMapping.h"
#include "llvm/CodeGen/MachineConstantPool.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace ssara {
namespace {

StringRef nameOf(const MachineFunction &MF) { return MF.getName().empty() ? "(unnamed)" : MF.getName(); }

/// The processor and the features may come from the compiler's flags, so they are stated as attributes.
void writeDeclaration(raw_ostream &OS, const MachineFunction &MF) {
  const Function &Original = MF.getFunction();
  Module Stub("", Original.getContext());
  Stub.setTargetTriple(MF.getTarget().getTargetTriple());
  StringRef Abi = MF.getTarget().Options.MCOptions.getABIName();
  if (Metadata *Flag =
          Abi.empty() ? Original.getParent()->getModuleFlag("target-abi") : MDString::get(Stub.getContext(), Abi))
    Stub.addModuleFlag(Module::Error, "target-abi", Flag);
  if (unsigned Alignment = Original.getParent()->getOverrideStackAlignment())
    Stub.setOverrideStackAlignment(Alignment);

  Function *Declaration = Function::Create(Original.getFunctionType(), Function::ExternalLinkage, nameOf(MF), Stub);
  Declaration->setCallingConv(Original.getCallingConv());
  Declaration->setAttributes(Original.getAttributes());
  for (const auto &[Name, Value] : statedAttributesOf(Original))
    Declaration->addFnAttr(Name, Value);
  Declaration->addFnAttr("target-cpu", MF.getSubtarget().getCPU());
  Declaration->addFnAttr("target-features", MF.getSubtarget().getFeatureString());

  std::string Text;
  raw_string_ostream(Text) << Stub;
  OS << "--- |\n";
  for (StringRef Line : split(Text, '\n'))
    OS << "  " << Line << '\n';
  OS << "...\n";
}

template <typename Object> Object describeObject(const MachineFrameInfo &Frame, int Index, unsigned Id) {
  Object Described;
  Described.ID = Id;
  Described.StackID = TargetStackID::Default;
  // A dead object keeps its place, so that the numbers stay frame indices.
  if (Frame.isDeadObjectIndex(Index))
    return Described;
  Described.Type = Frame.isSpillSlotObjectIndex(Index) ? Object::SpillSlot : Object::DefaultType;
  Described.Offset = Frame.getObjectOffset(Index);
  Described.Size = Frame.getObjectSize(Index);
  Described.Alignment = Frame.getObjectAlign(Index);
  Described.StackID = static_cast<TargetStackID::Value>(Frame.getStackID(Index));
  return Described;
}

void describeFrame(yaml::MachineFunction &Fields, const MachineFrameInfo &Frame) {
  Fields.FrameInfo.IsFrameAddressTaken = Frame.isFrameAddressTaken();
  Fields.FrameInfo.IsReturnAddressTaken = Frame.isReturnAddressTaken();
  Fields.FrameInfo.HasStackMap = Frame.hasStackMap();
  Fields.FrameInfo.HasPatchPoint = Frame.hasPatchPoint();
  Fields.FrameInfo.MaxAlignment = Frame.getMaxAlign().value();
  Fields.FrameInfo.AdjustsStack = Frame.adjustsStack();
  Fields.FrameInfo.HasCalls = Frame.hasCalls();
  Fields.FrameInfo.HasOpaqueSPAdjustment = Frame.hasOpaqueSPAdjustment();
  Fields.FrameInfo.HasVAStart = Frame.hasVAStart();
  Fields.FrameInfo.HasTailCall = Frame.hasTailCall();
  Fields.FrameInfo.LocalFrameSize = Frame.getLocalFrameSize();
  if (Frame.isMaxCallFrameSizeComputed())
    Fields.FrameInfo.MaxCallFrameSize = Frame.getMaxCallFrameSize();

  for (int Index = Frame.getObjectIndexBegin(); Index < 0; ++Index) {
    auto Object = describeObject<yaml::FixedMachineStackObject>(Frame, Index, Index - Frame.getObjectIndexBegin());
    Object.IsImmutable = Frame.isImmutableObjectIndex(Index);
    Fields.FixedStackObjects.push_back(Object);
  }
  for (int Index = 0; Index < Frame.getObjectIndexEnd(); ++Index) {
    auto Object = describeObject<yaml::MachineStackObject>(Frame, Index, Index);
    if (Frame.isVariableSizedObjectIndex(Index))
      Object.Type = yaml::MachineStackObject::VariableSized;
    Fields.StackObjects.push_back(Object);
  }
}

/// Only the constants that LLVM's allocator makes itself, to fold a register of all zeros or all ones into its reader.
void describeConstants(yaml::MachineFunction &Fields, const MachineConstantPool &Pool) {
  for (auto [Index, Entry] : enumerate(Pool.getConstants())) {
    const Constant *Value = Entry.isMachineConstantPoolEntry() ? nullptr : Entry.Val.ConstVal;
    if (!Value || !(Value->isNullValue() || Value->isAllOnesValue()))
      continue;
    yaml::MachineConstantPoolValue &Described = Fields.Constants.emplace_back();
    Described.ID = Index;
    raw_string_ostream OS(Described.Value.Value);
    Value->printAsOperand(OS);
  }
}

} // namespace

std::string headerOf(const MachineFunction &MF) {
  yaml::MachineFunction Fields;
  Fields.Name = nameOf(MF);
  Fields.ExposesReturnsTwice = MF.exposesReturnsTwice();
  Fields.TracksRegLiveness = MF.getProperties().hasTracksLiveness();
  Fields.IsSSA = MF.getProperties().hasIsSSA();
  Fields.CallsEHReturn = MF.callsEHReturn();
  Fields.CallsUnwindInit = MF.callsUnwindInit();
  Fields.UseDebugInstrRef = MF.useDebugInstrRef();
  Fields.MachineFuncInfo.reset(MF.getTarget().convertFuncInfoToYAML(MF));
  Fields.HasEHFunclets = MF.hasEHFunclets();
  describeConstants(Fields, *MF.getConstantPool());
  describeFrame(Fields, MF.getFrameInfo());

  std::string Text;
  raw_string_ostream OS(Text);
  writeDeclaration(OS, MF);
  yaml::Output Yaml(OS);
  Yaml << Fields;
  return Text;
}

} // namespace ssara
