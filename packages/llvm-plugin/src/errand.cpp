#include "errand.h"
#include "rewriter.h"

using namespace llvm;

namespace ssara {

Errand::Errand(Session &Conversation, MachineFunction &Function, const LiveIntervals &Intervals)
    : Ssara(Conversation), MF(Function), Phis(Function, Intervals), Writer(Function),
      Request(Ssara.requestFor(Function, Writer, Writer.write({Function, Intervals}))) {}

void Errand::sendOn(ThreadPoolInterface &Thread) {
  // The future keeps its task alive, so the task lets go of the request itself.
  auto Held = std::make_shared<std::string>(std::move(Request));
  Promised = Thread.async([Way = Ssara.courier(), Held] { return Way->ask(std::string(std::move(*Held))); });
}

void Errand::await(function_ref<void()> Meanwhile) {
  if (Promised.valid())
    Meanwhile();
  Answer = Promised.valid() ? Promised.get() : Ssara.courier()->ask(Request, Meanwhile);
}

bool Errand::apply(TargetNames &Names) {
  bool IsRewritten = false;
  Ssara.use(Answer, MF, Writer, [&](const NewFunction &Allocated) {
    Error Failure = rewrite(MF, Allocated, Writer, Names);
    IsRewritten = !Failure;
    KeepsOrder = IsRewritten && Allocated.KeepsOrder;
    return Failure;
  });
  Phis.settle(IsRewritten);
  return IsRewritten;
}

} // namespace ssara
