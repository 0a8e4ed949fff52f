#include "distributed/sockets.h"

#include <c10/util/ScopeExit.h>
#include <netdb.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <system_error>
#include <thread>

#include "runtime/error.h"

namespace torchc::distributed {
namespace {

std::string numeric_host(const sockaddr* address, socklen_t length) {
  std::array<char, NI_MAXHOST> text{};
  getnameinfo(address, length, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return text.data();
}

}  // namespace

Endpoint::Endpoint(const std::string& host, uint16_t port) : port_(port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    fail(ErrorKind::Distributed, "cannot resolve '{}': {}", host, gai_strerror(error));
  }
  // IPv4 first, so that all ranks choose alike when a name has both.
  const addrinfo* chosen = found;
  for (const addrinfo* next = found; next != nullptr && chosen->ai_family != AF_INET;
       next = next->ai_next) {
    if (next->ai_family == AF_INET) chosen = next;
  }
  length_ = chosen->ai_addrlen;
  std::memcpy(&address_, chosen->ai_addr, length_);
  freeaddrinfo(found);
}

std::string Endpoint::host() const { return numeric_host(address(), length_); }

bool Endpoint::is_loopback() const { return host().starts_with("127.") || host() == "::1"; }

void Endpoint::fail_with_errno(const char* action) const {
  const std::string cause = std::generic_category().message(errno);
  fail(ErrorKind::Distributed, "cannot {} {} port {}: {}", action, host(), port_, cause);
}

std::string Endpoint::local_host() const {
  // Connecting a datagram socket sends nothing; it only chooses the route.
  const int probe = socket(address_.ss_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  const auto closer = c10::make_scope_exit([&] { close(probe); });
  sockaddr_storage local{};
  socklen_t length = sizeof local;
  auto* generic = reinterpret_cast<sockaddr*>(&local);
  if (connect(probe, address(), length_) != 0 || getsockname(probe, generic, &length) != 0) {
    fail_with_errno("find a route to");
  }
  return numeric_host(generic, length);
}

int Endpoint::listen() const {
  const int listener = socket(address_.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  auto closer = c10::make_scope_exit([&] { close(listener); });
  const int on = 1;
  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (bind(listener, address(), length_) != 0 || ::listen(listener, SOMAXCONN) != 0)
    fail_with_errno("listen at");
  closer.release();
  return listener;
}

void Endpoint::await(std::chrono::milliseconds timeout) const {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (true) {
    const int probe = socket(address_.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const auto closer = c10::make_scope_exit([&] { close(probe); });
    const timeval patience{.tv_sec = 1, .tv_usec = 0};
    setsockopt(probe, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (connect(probe, address(), length_) == 0) return;
    if (std::chrono::steady_clock::now() > deadline)
      fail_with_errno("reach rank 0 before the timeout, at");
    std::this_thread::sleep_for(20ms);
  }
}

}  // namespace torchc::distributed
