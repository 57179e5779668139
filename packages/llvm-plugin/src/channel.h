#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace ssara {

/// A socket that carries frames. packages/cli/src/server/frames.ts is the other side.
class Channel {
public:
  enum Kind : uint8_t { Greeting, Function, Reply, Queued };
  enum class Outcome { Answered, Lost, Late };

  explicit Channel(int Descriptor) : Socket(Descriptor) {}
  Channel(const Channel &) = delete;
  ~Channel();

  /// Sends a frame, and waits for one of the kind `Awaited`. Time in the server's queue is not
  /// counted. Unless it is answered, the channel is of no more use. `Meanwhile` is called before the wait.
  Outcome ask(Kind Sent, llvm::StringRef Content, Kind Awaited, double Seconds, std::string &Answer,
              llvm::function_ref<void()> Meanwhile = nullptr);

  /// Whether the other side has hung up since its last answer.
  bool isClosed() const;

  /// Waits for the other side to hang up, but no longer than this.
  void awaitClose(double Seconds);

private:
  Outcome await(short Event);
  Outcome send(llvm::StringRef Bytes);
  Outcome receive(char *Bytes, size_t Length);

  int Socket;
  double SecondsLeft = 0;
};

} // namespace ssara
