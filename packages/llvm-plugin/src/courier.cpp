#include "courier.h"
#include "host.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace ssara {

using Outcome = Channel::Outcome;

Courier::Courier(const Installation &Installed, const Options &Chosen)
    : Ssara(Installed), TimeLimit(Chosen.timeLimit()), IsStale(readWhole(Ssara.CodeHashPath) != Ssara.CodeHash) {
  if (!Chosen.needsPrivateProcess())
    Resident.emplace(Ssara);
}

void Courier::prepare() {
  if (IsStale || (Resident && Resident->prepare()))
    return;
  if (std::unique_lock<std::mutex> Lock(ChildsTurn, std::try_to_lock); Lock)
    child();
}

Delivery Courier::ask(StringRef Request, function_ref<void()> Meanwhile) {
  // A build cache knows the plugin's path alone, so that must never stand for other code.
  if (IsStale)
    return {"ssara has changed or moved since it made this plugin; `ssara plugin` prints the new one"};
  std::string Answer;
  std::unique_ptr<Channel> Connection = Resident ? Resident->borrow() : nullptr;
  Outcome Result =
      Connection ? Connection->ask(Request, TimeLimit, Answer, Meanwhile) : askChild(Request, Answer, Meanwhile);
  if (Connection && Result == Outcome::Answered)
    Resident->giveBack(std::move(Connection));
  // Hanging up makes the server drop the work.
  Connection.reset();
  if (Result == Outcome::Lost)
    Result = askChild(Request, Answer, Meanwhile);
  if (Result == Outcome::Late)
    return {formatv("it took more than {0} s, which --time-limit can raise", format("%g", TimeLimit))};
  return {std::move(Answer), Result == Outcome::Answered};
}

Child &Courier::child() {
  if (!Private)
    Private.emplace(std::vector<std::string>{Ssara.Node, Ssara.Script, "server", "--work"}, /*IsSilent=*/false);
  return *Private;
}

/// If the child is lost, the answer says why.
Outcome Courier::askChild(StringRef Request, std::string &Answer, function_ref<void()> Meanwhile) {
  std::lock_guard<std::mutex> Lock(ChildsTurn);
  Outcome Result = child().channel().ask(Request, TimeLimit, Answer, Meanwhile);
  if (Result == Outcome::Lost)
    Answer = Private->causeOfEnd();
  if (Result != Outcome::Answered)
    Private.reset();
  return Result;
}

} // namespace ssara
