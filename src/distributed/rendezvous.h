// How processes find each other, in the way that Python's init_process_group does.
#pragma once

#include "distributed/engine.h"

namespace torchc::distributed {

struct Rendezvous {
  std::string address;
  int64_t port = 0;
  int64_t rank = 0;
  int64_t world_size = 0;
  std::string backend;
  double timeout = 0;  // seconds
  // torchrun serves the store itself; otherwise rank 0 does.
  bool launcher_serves = false;

  static Rendezvous from_environment(std::string_view backend, double timeout);
};

struct Joined {
  c10::intrusive_ptr<Engine> group;
  // Whether it is a group of torchc ranks alone, which can compare their calls.
  bool compares_calls;
};

Joined join(const Rendezvous& rendezvous);

}  // namespace torchc::distributed
