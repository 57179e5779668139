#include "child.h"

#include "llvm/Support/Errno.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace llvm;

namespace ssara {
namespace {

/// Where the child finds the socket. Its standard output is left free, for a user's pass to print on.
constexpr int ChildDescriptor = 3;
/// The status with which shells, too, report a program that could not be run.
constexpr int CannotRun = 127;

/// posix_spawn cannot ask for a signal at the parent's death, and fork would copy a linker's page tables.
pid_t spawn(char *const *Arguments, int Socket) {
  pid_t Pid = vfork();
  if (Pid != 0)
    return Pid;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(Socket, ChildDescriptor);
  fcntl(ChildDescriptor, F_SETFD, 0);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  execv(Arguments[0], Arguments);
  _exit(CannotRun);
}

/// Leaves the process unreaped, so that its number is not given to another before the destructor uses it.
std::string awaitEnd(pid_t Pid, const std::string &Program) {
  siginfo_t Info{};
  if (sys::RetryAfterSignal(-1, waitid, P_PID, Pid, &Info, WEXITED | WNOWAIT) < 0)
    return "the ssara process has ended";
  if (Info.si_code != CLD_EXITED)
    return "the ssara process was ended by signal " + std::to_string(Info.si_status) + " (" +
           strsignal(Info.si_status) + ")";
  if (Info.si_status == CannotRun)
    return "cannot run " + Program + "; `ssara plugin` prints the plugin for the Node that you have now";
  return "the ssara process exited with status " + std::to_string(Info.si_status);
}

} // namespace

Child::Child(std::vector<std::string> Words) : Command(std::move(Words)) {
  std::promise<std::string> Ended;
  CauseOfEnd = Ended.get_future();
  int Ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends) < 0) {
    Ended.set_value("cannot connect to ssara: " + sys::StrError());
    return;
  }
  Socket = Ends[0];
  std::promise<void> Started;
  std::future<void> HasStarted = Started.get_future();
  // Linux kills the child when the thread that made it ends, and a linker's threads come and go. This one stays.
  std::thread(&Child::runAndWatch, this, Ends[1], std::move(Started), std::move(Ended)).detach();
  HasStarted.wait();
}

void Child::runAndWatch(int Theirs, std::promise<void> Started, std::promise<std::string> Ended) {
  std::vector<char *> Arguments;
  for (std::string &Word : Command)
    Arguments.push_back(Word.data());
  Arguments.push_back(nullptr);
  Pid = spawn(Arguments.data(), Theirs);
  std::string Failure = Pid < 0 ? "cannot start ssara: " + sys::StrError() : "";
  close(Theirs);
  Started.set_value();
  Ended.set_value(Pid < 0 ? Failure : awaitEnd(Pid, Command[0]));
}

Child::~Child() {
  if (Pid > 0)
    kill(Pid, SIGKILL);
  CauseOfEnd.wait();
  if (Pid > 0)
    waitpid(Pid, nullptr, 0);
}

Expected<std::string> Child::ask(StringRef Request) {
  std::lock_guard<std::mutex> Lock(Turn);
  std::string Reply;
  if (sendAll(Request) && sendAll("\n") && receiveLine(Reply))
    return Reply;
  // After a half-sent message it would wait for ever.
  shutdown(Socket, SHUT_RDWR);
  return createStringError(CauseOfEnd.get());
}

bool Child::sendAll(StringRef Bytes) {
  while (!Bytes.empty()) {
    ssize_t Sent = sys::RetryAfterSignal(-1, send, Socket, Bytes.data(), Bytes.size(), MSG_NOSIGNAL);
    if (Sent < 0)
      return false;
    Bytes = Bytes.drop_front(Sent);
  }
  return true;
}

bool Child::receiveLine(std::string &Line) {
  char Buffer[1 << 16];
  do {
    ssize_t Received = sys::RetryAfterSignal(-1, read, Socket, Buffer + 0, sizeof Buffer);
    if (Received <= 0)
      return false;
    Line.append(Buffer, Received);
  } while (Line.back() != '\n');
  return true;
}

} // namespace ssara
