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
  /// The last pass before the post-RA scheduler, or empty if that always runs.
  const char *BeforeScheduler;
  /// That of the LLVM whose tables ssara has, or empty if it has none.
  const char *Fingerprint;
  /// Whether it may be the host of a GPU.
  bool IsHost;
};

/// The ssara that made the plugin.
struct Installation {
  const char *Node;
  const char *Script;
  /// The file holds this hash for as long as ssara's code is what it was.
  const char *CodeHashPath;
  const char *CodeHash;
  const char *ServerName;
};

/// What `ssara plugin` builds into the loader, and the loader hands to the rest. Both lists end in a null entry.
struct Settings {
  Installation Ssara;
  /// The words that go with each request.
  const char *const *Options;
  const Anchor *Anchors;
};

} // namespace ssara

/// Adds ssara to every code generator that is set up from now on.
extern "C" void ssaraStart(const ssara::Settings &Settings);
