#include "tables-check.h"
#include "fingerprint.h"
#include "llvm-versions.h"

#include "llvm/Config/llvm-config.h"

using namespace llvm;

bool ssara::isAnchorOf(const Anchor &Place, const TargetMachine &Machine) {
  // An architecture's name may change, as amdgcn's did, but the old one is still read.
  return Triple(Place.Architecture).getArch() == Machine.getTargetTriple().getArch();
}

void ssara::checkTables(const Anchor &Place, const TargetMachine &Machine) {
  Fingerprint Own(*pointerTo(Machine.getMCInstrInfo()), *pointerTo(Machine.getMCRegisterInfo()));
  // Without tables there is nothing to compare, and ssara says of each function why it is left to LLVM.
  if (Place.Fingerprint && *Place.Fingerprint && Own.text() != Place.Fingerprint)
    reportFatalUsageError("ssara: the plugin was built for another LLVM " LLVM_VERSION_STRING
                          ", whose opcodes or registers differ from this one's\n"
                          "Build the plugin for this one: ssara plugin --llvm-config PATH");
}
