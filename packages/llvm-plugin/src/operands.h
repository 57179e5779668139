#pragma once

namespace ssara {

/// mir-ir's OperandKind, which says what an operand's value is.
struct OperandKind {
  enum { Virtual, Physical, Immediate, WideImmediate, Text, Block, Stack };
};

/// mir-ir's OperandFlag.
struct OperandFlag {
  enum { Def = 1, Implicit = 2, Dead = 4, Kill = 8, Undef = 16, Internal = 32, Early = 64, Renamable = 256 };
};

/// All of an operand but its value and its tie is one word: the kind, then the flags, then the subregister.
struct OperandForm {
  enum { FlagShift = 3, SubregisterShift = 12 };

  static int of(int Kind, int Flags, int Subregister) {
    return Kind | Flags << FlagShift | Subregister << SubregisterShift;
  }
  static int kindIn(int Form) { return Form & ((1 << FlagShift) - 1); }
  /// A reply has no subregisters.
  static int flagsIn(int Form) { return Form >> FlagShift; }
};

} // namespace ssara
