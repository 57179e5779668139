#pragma once

#include "llvm/Support/Error.h"

#include <future>
#include <mutex>
#include <string>
#include <sys/types.h>
#include <vector>

namespace ssara {

/// The process that runs ssara. It answers each line with a line, and ends with the compiler.
class Child {
public:
  /// Starts it, without waiting until it is ready.
  explicit Child(std::vector<std::string> Command);
  ~Child();

  /// Any thread may ask. Once the process has ended, every request fails with the cause.
  llvm::Expected<std::string> ask(llvm::StringRef Request);

private:
  void runAndWatch(int Theirs, std::promise<void> Started, std::promise<std::string> Ended);
  bool sendAll(llvm::StringRef Bytes);
  bool receiveLine(std::string &Line);

  std::vector<std::string> Command;
  std::mutex Turn;
  int Socket = -1;
  pid_t Pid = -1;
  std::shared_future<std::string> CauseOfEnd;
};

} // namespace ssara
