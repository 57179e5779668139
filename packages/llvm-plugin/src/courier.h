#pragma once

#include "child.h"
#include "options.h"
#include "server.h"

namespace ssara {

/// ssara's reply, or else why there is none.
struct Delivery {
  std::string Text;
  bool IsReply = false;
};

/// Takes requests to ssara: to the server if it can, and otherwise to a private child. Any thread may use it.
class Courier {
public:
  Courier(const Installation &Ssara, const Options &Chosen);

  /// Gets ssara ready for a request that will soon come.
  void prepare();

  /// If the process that had the request dies, a private child gets it once more.
  /// `Meanwhile` is called each time that the request has been sent.
  Delivery ask(llvm::StringRef Request, llvm::function_ref<void()> Meanwhile = nullptr);

private:
  Child &child();
  Channel::Outcome askChild(llvm::StringRef Request, std::string &Answer, llvm::function_ref<void()> Meanwhile);

  Installation Ssara;
  double TimeLimit;
  /// Whether ssara's code is no longer that which the plugin was made with.
  bool IsStale;
  std::optional<Server> Resident;

  /// The one child serves the threads in turn.
  std::mutex ChildsTurn;
  std::optional<Child> Private;
};

} // namespace ssara
