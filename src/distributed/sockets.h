#pragma once

#include <sys/socket.h>

#include <chrono>
#include <string>

namespace torchc::distributed {

// The address at which a group meets.
class Endpoint {
 public:
  Endpoint(const std::string& host, uint16_t port);

  // In numbers.
  [[nodiscard]] std::string host() const;
  // This machine's address on the way there.
  [[nodiscard]] std::string local_host() const;
  [[nodiscard]] bool is_loopback() const;

  // A socket that listens at this address alone. The caller owns it.
  [[nodiscard]] int listen() const;
  // Returns once something listens there.
  void await(std::chrono::milliseconds timeout) const;

 private:
  [[nodiscard]] const sockaddr* address() const {
    return reinterpret_cast<const sockaddr*>(&address_);
  }
  [[noreturn]] void fail_with_errno(const char* action) const;

  sockaddr_storage address_{};
  socklen_t length_ = 0;
  uint16_t port_;
};

}  // namespace torchc::distributed
