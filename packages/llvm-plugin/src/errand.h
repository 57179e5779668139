#pragma once

#include "debug-phis.h"
#include "names.h"
#include "session.h"

#include "llvm/Support/ThreadPool.h"

namespace ssara {

/// One function's way to ssara and back. Nothing else may change the function for as long as it lasts.
class Errand {
public:
  Errand(Session &Conversation, llvm::MachineFunction &MF, const llvm::LiveIntervals &Intervals);

  /// Lets another thread do the asking.
  void sendOn(llvm::ThreadPoolInterface &Thread);

  /// Waits for the answer. `Meanwhile` may be called before that, once the function has been sent.
  void await(llvm::function_ref<void()> Meanwhile);

  /// Uses the answer, and tells whether the function is now allocated. If not, it is as it was.
  bool apply(TargetNames &Names);

  /// Whether the answer that was applied asks that no scheduler touch the function again.
  bool keepsOrder() const { return KeepsOrder; }

private:
  Session &Ssara;
  llvm::MachineFunction &MF;
  DebugPhis Phis;
  FunctionWriter Writer;
  std::string Request;
  std::shared_future<Delivery> Promised;
  Delivery Answer;
  bool KeepsOrder = false;
};

} // namespace ssara
