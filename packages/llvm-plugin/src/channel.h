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

  /// Sends a frame. Here and below, the channel is of no more use unless the outcome is `Answered`.
  Outcome tell(Kind Sent, llvm::StringRef Content, double Seconds);

  /// Waits for a frame of this kind. Time in the server's queue is not counted.
  Outcome hear(Kind Awaited, double Seconds, std::string &Answer);

  /// Sends a function and waits for the reply. `Meanwhile` is called in between.
  Outcome ask(llvm::StringRef Request, double Seconds, std::string &Answer, llvm::function_ref<void()> Meanwhile);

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
