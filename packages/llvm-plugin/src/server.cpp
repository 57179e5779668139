// packages/cli/src/server/folder.ts chooses the same folder and names.
#include "server.h"
#include "child.h"
#include "host.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

using namespace llvm;

namespace ssara {
namespace {

/// The server itself does no long work, so one that takes longer than this is stuck.
constexpr double GreetingSeconds = 10;
constexpr double StartSeconds = 40;
/// One failure may be a server that was killed while it started.
constexpr unsigned MostFailures = 2;

/// A descriptor of the user's folder, or -1 if anyone else could reach into it.
int openFolder() {
  StringRef Parent = "/tmp";
  for (const char *Variable : {"TMPDIR", "XDG_RUNTIME_DIR"})
    if (StringRef Value = std::getenv(Variable); !Value.empty())
      Parent = Value;
  std::string Path = (Parent + "/ssara-" + Twine(geteuid())).str();
  mkdir(Path.c_str(), S_IRWXU);
  int Folder = open(Path.c_str(), O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  struct stat Found;
  if (Folder < 0 || (fstat(Folder, &Found) == 0 && Found.st_uid == geteuid() &&
                     (Found.st_mode & ACCESSPERMS) == S_IRWXU && faccessat(Folder, ".", W_OK, AT_EACCESS) == 0))
    return Folder;
  close(Folder);
  return -1;
}

bool isOwnPeer(int Socket) {
  ucred Peer;
  socklen_t Size = sizeof Peer;
  return getsockopt(Socket, SOL_SOCKET, SO_PEERCRED, &Peer, &Size) == 0 && Peer.uid == geteuid();
}

/// Null unless a server of this user's listens at the path, which lacks its ending.
std::unique_ptr<Channel> greet(const std::string &Path) {
  int Socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  auto Connection = std::make_unique<Channel>(Socket);
  sockaddr_un Address{AF_UNIX, {}};
  (Path + ".socket").copy(Address.sun_path, sizeof Address.sun_path - 1);
  if (connect(Socket, reinterpret_cast<sockaddr *>(&Address), sizeof Address) < 0 || !isOwnPeer(Socket))
    return nullptr;
  if (Connection->tell(Channel::Greeting, readWhole(Path + ".key"), GreetingSeconds) != Channel::Outcome::Answered)
    return nullptr;
  return Connection;
}

} // namespace

bool Server::prepare() {
  std::lock_guard<std::mutex> Lock(Turn);
  return !Spare.empty() || knock();
}

std::unique_ptr<Channel> Server::borrow() {
  std::lock_guard<std::mutex> Lock(Turn);
  while (!Spare.empty()) {
    std::unique_ptr<Channel> Connection = std::move(Spare.back());
    Spare.pop_back();
    if (!Connection->isClosed())
      return Connection;
  }
  for (std::string Answer; knock(); ++Failures) {
    std::unique_ptr<Channel> Connection = std::move(Knocked);
    // A server may have answered and then ended, while the compiler was busy.
    if (Connection->hear(Channel::Greeting, GreetingSeconds, Answer) == Channel::Outcome::Answered &&
        !Connection->isClosed()) {
      Failures = 0;
      return Connection;
    }
  }
  return nullptr;
}

void Server::giveBack(std::unique_ptr<Channel> Connection) {
  std::lock_guard<std::mutex> Lock(Turn);
  if (Connection)
    Spare.push_back(std::move(Connection));
}

bool Server::knock() {
  if (Knocked || Failures >= MostFailures)
    return bool(Knocked);
  struct stat Mounts;
  if (int Folder = stat("/proc/self/ns/mnt", &Mounts) == 0 ? openFolder() : -1; Folder >= 0) {
    std::string Path =
        "/proc/self/fd/" + std::to_string(Folder) + "/" + Ssara.ServerName + "-" + std::to_string(Mounts.st_ino);
    // The starter also replaces a server that listens and does not answer.
    Knocked = Failures == 0 ? greet(Path) : nullptr;
    if (!Knocked) {
      Child({Ssara.Node, Ssara.Script, "server", "start"}, /*IsSilent=*/true).channel().awaitClose(StartSeconds);
      Knocked = greet(Path);
    }
    close(Folder);
  }
  Failures += !Knocked;
  return bool(Knocked);
}

} // namespace ssara
