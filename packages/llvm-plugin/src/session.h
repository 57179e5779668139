#pragma once

#include "courier.h"
#include "function-writer.h"
#include "reply.h"
#include "settings.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <atomic>

namespace ssara {

/// The compiler's one conversation with ssara, which all of its threads share.
class Session {
public:
  explicit Session(const Settings &Settings);
  ~Session();

  bool isAudit() const { return Chosen.has("--audit"); }
  bool isInLinker() const { return IsInLinker; }
  bool takesHostCode() const { return Chosen.has("--host"); }

  /// Gets ssara ready for the module's first function.
  void start(const llvm::Module &M);

  /// What takes requests to ssara. A thread that holds it may go on using it while the compiler ends.
  std::shared_ptr<Courier> courier();

  /// `Sections` are the function's, and in an audit also those of the function after allocation.
  std::string requestFor(llvm::MachineFunction &MF, const FunctionWriter &Writer, llvm::StringRef Sections) const;

  /// Lets `Apply` use the function that has come back, if one has, and shows the user what ssara said.
  void use(const Delivery &Answer, llvm::MachineFunction &MF, const FunctionWriter &Writer,
           llvm::function_ref<llvm::Error(const NewFunction &)> Apply);

  /// Warns that ssara does not do its work on the function, or in strict mode fails the compile.
  void giveUp(const llvm::MachineFunction &MF, const llvm::Twine &Cause) const;

private:
  void leaveParentsCourier();
  llvm::StringRef outcome() const;

  Installation Ssara;
  Options Chosen;
  bool IsInLinker, HasBlindCache;
  /// Whether ssara has refused the options, which is said once.
  std::atomic<bool> HasFault = false;

  std::mutex Turn;
  std::shared_ptr<Courier> TheCourier;
  /// The process that made the courier.
  pid_t Owner = 0;
};

} // namespace ssara
