#pragma once

// The bytes of requests and replies. packages/cli/src/plugin/packet.ts is the other side.

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace ssara {

using Words = llvm::ArrayRef<int32_t>;

/// A packet is a row of sections. Each is its length in bytes and then the bytes, filled up to whole 32-bit words.
void appendSection(std::string &Packet, llvm::StringRef Bytes);
void appendSection(std::string &Packet, Words Column);

/// Reads sections, and the words in one. Past the end it gives only empty sections and zeros.
class PacketReader {
public:
  explicit PacketReader(Words Packet) : Rest(Packet) {}

  int32_t word();
  /// The length of a list of words that follows.
  unsigned count();
  llvm::StringRef text();
  Words column();
  /// Texts that each end with a zero byte.
  std::vector<llvm::StringRef> names();

  bool isAtEnd() const { return Rest.empty(); }
  /// Whether just all of it has been read.
  bool wasWhole() const { return Rest.empty() && !IsOverrun; }

private:
  Words take(size_t Count);

  Words Rest;
  bool IsOverrun = false;
};

} // namespace ssara
