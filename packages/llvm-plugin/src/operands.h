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

} // namespace ssara
