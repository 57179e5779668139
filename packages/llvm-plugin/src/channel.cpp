#include "channel.h"

#include "llvm/Support/Endian.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

using namespace llvm;

namespace ssara {
namespace {

constexpr size_t HeaderBytes = 5;
/// One wait is at most this long. A longer pause means that the build was suspended, which is not counted.
constexpr int SliceMilliseconds = 500;

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

} // namespace

Channel::~Channel() { close(Socket); }

Channel::Outcome Channel::ask(StringRef Request, double Seconds, std::string &Answer, function_ref<void()> Meanwhile) {
  if (Outcome Result = tell(Function, Request, Seconds); Result != Outcome::Answered)
    return Result;
  if (Meanwhile)
    Meanwhile();
  return hear(Reply, Seconds, Answer);
}

Channel::Outcome Channel::tell(Kind Sent, StringRef Content, double Seconds) {
  SecondsLeft = Seconds;
  std::string Frame(HeaderBytes, Sent);
  support::endian::write32le(&Frame[1], Content.size());
  return send(Frame += Content);
}

Channel::Outcome Channel::hear(Kind Awaited, double Seconds, std::string &Answer) {
  SecondsLeft = Seconds;
  for (;;) {
    char Header[HeaderBytes];
    if (Outcome Result = receive(Header, HeaderBytes); Result != Outcome::Answered)
      return Result;
    Answer.resize(support::endian::read32le(Header + 1));
    if (Outcome Result = receive(Answer.data(), Answer.size()); Result != Outcome::Answered || Header[0] == Awaited)
      return Result;
    if (Header[0] == Queued)
      SecondsLeft = Seconds;
  }
}

bool Channel::isClosed() const {
  pollfd Watched{Socket, POLLIN, 0};
  return poll(&Watched, 1, 0) != 0;
}

void Channel::awaitClose(double Seconds) {
  SecondsLeft = Seconds;
  await(POLLIN);
}

Channel::Outcome Channel::await(short Event) {
  pollfd Watched{Socket, Event, 0};
  while (SecondsLeft > 0) {
    double Start = now();
    int Ready = poll(&Watched, 1, std::min<double>(SliceMilliseconds, 1000 * SecondsLeft + 1));
    if (Ready < 0 && errno != EINTR)
      return Outcome::Lost;
    SecondsLeft -= std::min(now() - Start, 2e-3 * SliceMilliseconds);
    if (Ready > 0)
      return Outcome::Answered;
  }
  return Outcome::Late;
}

Channel::Outcome Channel::send(StringRef Bytes) {
  while (!Bytes.empty()) {
    ssize_t Count = ::send(Socket, Bytes.data(), Bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (Count >= 0)
      Bytes = Bytes.drop_front(Count);
    else if (Outcome Result = errno == EAGAIN ? await(POLLOUT) : Outcome::Lost; Result != Outcome::Answered)
      return Result;
  }
  return Outcome::Answered;
}

Channel::Outcome Channel::receive(char *Bytes, size_t Length) {
  for (size_t Filled = 0; Filled < Length;) {
    ssize_t Count = recv(Socket, Bytes + Filled, Length - Filled, MSG_DONTWAIT);
    if (Count > 0)
      Filled += Count;
    else if (Outcome Result = Count < 0 && errno == EAGAIN ? await(POLLIN) : Outcome::Lost; Result != Outcome::Answered)
      return Result;
  }
  return Outcome::Answered;
}

} // namespace ssara
