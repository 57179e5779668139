#include "packet.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace ssara {

void appendSection(std::string &Packet, StringRef Bytes) {
  uint32_t Length = Bytes.size();
  Packet.append(reinterpret_cast<const char *>(&Length), sizeof Length).append(Bytes.data(), Length);
  Packet.resize(alignTo(Packet.size(), sizeof(int32_t)));
}

void appendSection(std::string &Packet, Words Column) {
  appendSection(Packet, StringRef(reinterpret_cast<const char *>(Column.data()), Column.size() * sizeof(int32_t)));
}

Words PacketReader::take(size_t Count) {
  IsOverrun |= Count > Rest.size();
  Words Taken = Rest.take_front(IsOverrun ? 0 : Count);
  Rest = Rest.drop_front(Taken.size());
  return Taken;
}

int32_t PacketReader::word() {
  Words Taken = take(1);
  return Taken.empty() ? 0 : Taken.front();
}

unsigned PacketReader::count() {
  unsigned Count = word();
  IsOverrun |= Count > Rest.size();
  return IsOverrun ? 0 : Count;
}

StringRef PacketReader::text() {
  size_t Length = uint32_t(word());
  Words Taken = take(divideCeil(Length, sizeof(int32_t)));
  return {reinterpret_cast<const char *>(Taken.data()), Taken.empty() ? 0 : Length};
}

Words PacketReader::column() { return take(uint32_t(word()) / sizeof(int32_t)); }

std::vector<StringRef> PacketReader::names() {
  std::vector<StringRef> Names;
  for (StringRef All = text(); !All.empty();)
    std::tie(Names.emplace_back(), All) = All.split('\0');
  return Names;
}

} // namespace ssara
