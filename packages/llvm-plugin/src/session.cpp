#include "session.h"
#include "build-caches.h"
#include "debug-writer.h"

#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/CodeGen/MachineOptimizationRemarkEmitter.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <unistd.h>

using namespace llvm;

namespace ssara {
namespace {

void show(LLVMContext &Context, const MachineInstr *Place, const Twine &Text, bool IsError) {
  std::string Message = "ssara: ";
  raw_string_ostream OS(Message);
  if (const DILocation *Location = Place ? Place->getDebugLoc().get() : nullptr)
    OS << Location->getFilename() << ':' << Location->getLine() << ':' << Location->getColumn() << ": ";
  OS << Text;
  Context.diagnose(DiagnosticInfoGeneric(Message, IsError ? DS_Error : DS_Warning));
}

void showRemark(MachineFunction &MF, ArrayRef<std::vector<std::string>> Arguments) {
  MachineOptimizationRemarkEmitter(MF, nullptr).emit([&] {
    MachineOptimizationRemark Remark("ssara", "Allocated", MF.getFunction().getSubprogram(), &MF.front());
    for (const std::vector<std::string> &Argument : Arguments)
      Remark << DiagnosticInfoOptimizationBase::Argument(Argument.front(), Argument.back());
    return Remark;
  });
}

std::string asUtf8(StringRef Text) { return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text); }

/// Null if the system does not tell. Asking by umask() would change the mask under the other threads.
json::Value describeCaller() {
  SmallString<128> Folder;
  unsigned Mask;
  if (sys::fs::current_path(Folder) || StringRef(statusOf("self", "Umask")).getAsInteger(8, Mask))
    return nullptr;
  return json::Object{{"folder", asUtf8(Folder)}, {"umask", Mask}};
}

} // namespace

Session::Session(const Settings &Settings) : Ssara(Settings.Ssara), Chosen(Settings.Options) {
  Host Program;
  keepCachesRight(Program, Ssara, Chosen);
  IsInLinker = Program.isLinker();
  HasBlindCache = hasBlindLinkerCache(Program);
  if (Program.isOn("enable-new-pm"))
    Host::complain("every function" + outcome() + "a plugin cannot add to the pipeline of -enable-new-pm",
                   Chosen.has("--strict"));
}

void Session::start(const Module &M) {
  // That is lld's name for the module of a full LTO, which it does not cache.
  if (HasBlindCache && M.getModuleIdentifier() != "ld-temp.o")
    Host::complain("lld's ThinLTO cache cannot tell ssara's code from LLVM's; link with -Wl,-mllvm,-load=PLUGIN too",
                   /*IsError=*/true);
  courier()->prepare();
}

StringRef Session::outcome() const { return isAudit() ? " is not audited: " : " is left to LLVM's allocator: "; }

Session::~Session() { leaveParentsCourier(); }

/// After a fork, as in Python's pools, the connections and the child are still the parent's.
void Session::leaveParentsCourier() {
  if (TheCourier && Owner != getpid())
    BuryPointer(new std::shared_ptr<Courier>(std::move(TheCourier)));
}

std::shared_ptr<Courier> Session::courier() {
  std::lock_guard<std::mutex> Lock(Turn);
  leaveParentsCourier();
  if (!TheCourier) {
    TheCourier = std::make_shared<Courier>(Ssara, Chosen);
    Owner = getpid();
  }
  return TheCourier;
}

void Session::giveUp(const MachineFunction &MF, const Twine &Cause) const {
  show(MF.getFunction().getContext(), nullptr, MF.getName() + outcome() + Cause, Chosen.has("--strict"));
}

std::string Session::requestFor(MachineFunction &MF, const FunctionWriter &Writer, StringRef Sections) const {
  json::Object Envelope{{"options", json::Array(map_range(Chosen.words(), asUtf8))},
                        {"wantsRemark", OptimizationRemarkEmitter::allowExtraAnalysis(MF.getFunction(), "ssara")}};
  if (Chosen.has("--report") && !isAudit())
    Envelope["source"] = describeSource(MF, Writer.instructions());
  if (Chosen.writesFiles())
    Envelope["caller"] = describeCaller();
  std::string Request;
  appendSection(Request, formatv("{0}", json::Value(std::move(Envelope))).str());
  Request += Sections;
  return Request;
}

void Session::use(const Delivery &Answer, MachineFunction &MF, const FunctionWriter &Writer,
                  function_ref<Error(const NewFunction &)> Apply) {
  if (HasFault)
    return;
  Expected<Reply> Read =
      Answer.IsReply ? readReply(Answer.Text, Writer.texts().operands().size()) : createStringError(Answer.Text);
  if (!Read)
    return giveUp(MF, toString(Read.takeError()));

  LLVMContext &Context = MF.getFunction().getContext();
  if (!Read->Fault.empty() && !HasFault.exchange(true))
    show(Context, nullptr, Read->Fault, true);
  for (const Message &Each : Read->Messages)
    show(Context, Each.Origin ? Writer.instructionAt(*Each.Origin) : nullptr, Each.Text, Each.IsError);
  if (Error Failure = Read->Function ? Apply(*Read->Function) : Error::success())
    return giveUp(MF, toString(std::move(Failure)));
  if (!Read->Remark.empty())
    showRemark(MF, Read->Remark);
}

} // namespace ssara
