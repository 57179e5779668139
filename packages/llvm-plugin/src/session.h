#pragma once

#include "child.h"
#include "function-writer.h"
#include "reply.h"
#include "settings.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace ssara {

/// The compiler's one conversation with ssara, which all of its threads share.
class Session {
public:
  /// The command is the built-in one, followed by the words of SSARA_OPTIONS.
  explicit Session(const Settings &Settings);

  bool isAudit() const { return hasOption("--audit"); }
  bool takesHostCode() const { return hasOption("--host"); }

  /// Starts the child unless it has been started.
  void start();

  /// Sends a request, lets `Apply` use the function that comes back, if one does, and shows the user what ssara said.
  void ask(llvm::MachineFunction &MF, const FunctionWriter &Writer, llvm::json::Object Request,
           llvm::function_ref<llvm::Error(const NewFunction &)> Apply);

private:
  bool hasOption(llvm::StringRef Option) const;
  llvm::Error exchange(llvm::MachineFunction &MF, const FunctionWriter &Writer, llvm::json::Object Request,
                       llvm::function_ref<llvm::Error(const NewFunction &)> Apply);

  std::vector<std::string> Command;
  std::once_flag HasStarted;
  std::optional<Child> Process;
};

} // namespace ssara
