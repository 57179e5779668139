#include "names.h"

#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace ssara {
namespace {

/// Few enough to stay in the processor's cache.
constexpr unsigned BucketBits = 13;
constexpr uint64_t LowerCaseBits = 0x2020202020202020;
constexpr uint64_t GoldenRatio = 0x9e3779b97f4a7c15;

} // namespace

NameIndex::NameIndex(unsigned Size, bool IgnoresCase, std::function<StringRef(unsigned)> NameOf)
    : Table(std::move(NameOf)), Buckets(1 << BucketBits), Count(Size), IsCaseBlind(IgnoresCase) {
  Next.reserve(Size);
}

/// The two ends of a name tell it from nearly all others.
unsigned &NameIndex::bucketOf(StringRef Name) {
  uint64_t Head = 0, Tail = 0;
  if (Name.size() >= sizeof Head) {
    Head = support::endian::read64le(Name.begin());
    Tail = support::endian::read64le(Name.end() - sizeof Tail);
  } else {
    for (char Each : Name)
      Head = Head << 8 | uint8_t(Each);
  }
  uint64_t Hash = ((Head | LowerCaseBits) * GoldenRatio + Name.size()) ^ (Tail | LowerCaseBits);
  return Buckets[(Hash ^ Hash >> 32) * GoldenRatio >> (64 - BucketBits)];
}

std::optional<unsigned> NameIndex::find(StringRef Name) {
  unsigned &Chain = bucketOf(Name);
  for (unsigned Link = Chain; Link; Link = Next[Link - 1])
    if (isSame(Table(Link - 1), Name))
      return Link - 1;
  while (Next.size() < Count) {
    StringRef Other = Table(Next.size());
    unsigned &Bucket = bucketOf(Other);
    Next.push_back(Bucket);
    Bucket = Next.size();
    if (&Bucket == &Chain && isSame(Other, Name))
      return Next.size() - 1;
  }
  return std::nullopt;
}

TargetNames::TargetNames(const TargetSubtargetInfo &Subtarget)
    : Opcodes(Subtarget.getInstrInfo()->getNumOpcodes(), /*IgnoresCase=*/false,
              [Info = Subtarget.getInstrInfo()](unsigned Opcode) { return Info->getName(Opcode); }),
      Registers(Subtarget.getRegisterInfo()->getNumRegs(), /*IgnoresCase=*/true,
                [Info = Subtarget.getRegisterInfo()](unsigned Reg) { return Reg ? Info->getName(Reg) : "noreg"; }),
      Machine(Subtarget) {}

void TargetNames::readAheadFor(const MachineFunction &MF) {
  unsigned Last = 0;
  for (const MachineBasicBlock &Block : MF)
    for (const MachineInstr &Instr : Block)
      Last = std::max(Last, Instr.getOpcode());
  Opcodes.readUpTo(Last);
  Registers.readUpTo(Machine.getRegisterInfo()->getNumRegs() - 1);
}

} // namespace ssara
