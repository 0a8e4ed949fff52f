#pragma once

#include <cstdint>
#include <vector>

#include "handle_table.h"

namespace torchc::capi {

// A context's stack of open scopes.
class Scopes {
 public:
  Scopes() = default;
  Scopes(const Scopes&) = delete;
  Scopes& operator=(const Scopes&) = delete;
  ~Scopes();

  void open();
  void close();
  // A new handle, owned by the innermost scope if one is open.
  uint64_t own(HandleKind kind, Payload&& payload);
  // What `own` last returned.
  [[nodiscard]] uint64_t newest() const { return newest_; }
  // Moves a handle out of the innermost scope.
  void keep(uint64_t id);

 private:
  struct Scope {
    uint64_t serial = 0;
    std::vector<uint64_t> ids;

    void make_room();
  };

  void release_innermost() noexcept;

  // Closed scopes stay beyond `depth_`, so that reopening allocates nothing.
  std::vector<Scope> scopes_;
  size_t depth_ = 0;
  uint64_t newest_ = 0;
};

}  // namespace torchc::capi
