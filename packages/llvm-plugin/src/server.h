#pragma once

#include "channel.h"
#include "settings.h"

#include <memory>
#include <mutex>
#include <vector>

namespace ssara {

/// The user's resident server. Each thread that has work for it holds a connection of its own.
class Server {
public:
  explicit Server(const Installation &Installed) : Ssara(Installed) {}

  /// Connects without waiting for an answer, and starts the server if there is none. False if it cannot be used here.
  bool prepare();

  /// A connection that the server has admitted. Null if it cannot be used here.
  std::unique_ptr<Channel> borrow();

  /// Keeps a connection that has been answered, for the next function.
  void giveBack(std::unique_ptr<Channel> Connection);

private:
  bool knock();

  Installation Ssara;
  std::mutex Turn;
  std::vector<std::unique_ptr<Channel>> Spare;
  /// A connection whose greeting has been sent, and whose answer has not been read.
  std::unique_ptr<Channel> Knocked;
  /// How often in a row it could not be reached.
  unsigned Failures = 0;
};

} // namespace ssara
