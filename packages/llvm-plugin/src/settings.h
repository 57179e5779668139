#pragma once

namespace ssara {

/// Where a target's pipeline allocates registers, by the command-line names of LLVM's passes.
struct Anchor {
  /// The first part of the triple.
  const char *Architecture;
  /// The last pass before the first allocator.
  const char *Before;
  /// A pass that follows the last rewriter at once.
  const char *After;
  /// Whether it may be the host of a GPU.
  bool IsHost;
};

/// What `ssara plugin` builds into the loader, and the loader hands to the rest. Both lists end in a null entry.
struct Settings {
  const char *const *Command;
  const Anchor *Anchors;
};

} // namespace ssara

/// Adds ssara to every code generator that is set up from now on.
extern "C" void ssaraStart(const ssara::Settings &Settings);
