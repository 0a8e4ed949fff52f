#include "distributed/rendezvous.h"

#include <charconv>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>

#define USE_C10D_GLOO
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>

#include "cuda/devices.h"
#include "cuda/toolkit.h"
#include "distributed/sockets.h"

namespace torchc::distributed {
namespace {

using std::chrono::milliseconds;

constexpr double kMaxTimeout = 1e6;
constexpr int64_t kMaxWorldSize = 1 << 20;

std::string variable(const char* name) {
  const char* text = std::getenv(name);
  if (text == nullptr || *text == '\0') {
    fail(ErrorKind::Value, "{} is not set; start the program with torchrun, or give the settings",
         name);
  }
  return text;
}

int64_t number_variable(const char* name) {
  const std::string text = variable(name);
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || *end != '\0')
    fail(ErrorKind::Value, "{} must be a number, not '{}'", name, text);
  return number;
}

void check(const Rendezvous& settings) {
  if (settings.backend != "gloo" && settings.backend != "nccl") {
    fail(ErrorKind::Value, "backend must be 'gloo' or 'nccl', not '{}'", settings.backend);
  }
  if (settings.world_size < 1 || settings.world_size > kMaxWorldSize) {
    fail(ErrorKind::Value, "world_size must be from 1 to {}, not {}", kMaxWorldSize,
         settings.world_size);
  }
  if (settings.rank < 0 || settings.rank >= settings.world_size) {
    fail(ErrorKind::Value, "rank must be from 0 to {}, not {}", settings.world_size - 1,
         settings.rank);
  }
  if (settings.port < 1 || settings.port > UINT16_MAX) {
    fail(ErrorKind::Value, "port must be from 1 to {}, not {}", UINT16_MAX, settings.port);
  }
  if (std::isnan(settings.timeout) || settings.timeout < 1e-3 || settings.timeout > kMaxTimeout) {
    fail(ErrorKind::Value, "timeout must be from 0.001 to {} seconds, not {}", kMaxTimeout,
         settings.timeout);
  }
  if (settings.backend == "nccl") cuda::resolve({});
}

c10::intrusive_ptr<c10d::Store> connect_store(const Rendezvous& settings, const Endpoint& master,
                                              milliseconds timeout) {
  c10d::TCPStoreOptions options;
  options.port = static_cast<uint16_t>(settings.port);
  options.isServer = settings.rank == 0 && !settings.launcher_serves;
  options.numWorkers = settings.world_size;
  options.timeout = timeout;
  if (options.isServer) {
    // Left to itself, the store would listen on every interface.
    options.masterListenFd = master.listen();
  } else {
    // The store's own retries print, and can overrun the timeout.
    master.await(timeout);
  }
  c10::intrusive_ptr<c10d::Store> store =
      c10::make_intrusive<c10d::TCPStore>(master.host(), options);
  // The prefixes of Python's default group, so that its ranks and ours can meet.
  // A launcher's store outlives a group, so each later one takes the next number.
  static std::atomic<int> groups_joined = 0;
  const std::string name = fmt::format("{}/", settings.launcher_serves ? groups_joined++ : 0);
  for (const char* prefix : {"default_pg", name.c_str()})
    store = c10::make_intrusive<c10d::PrefixStore>(prefix, store);
  return store;
}

c10::intrusive_ptr<c10d::Backend> make_gloo(const c10::intrusive_ptr<c10d::Store>& store, int rank,
                                            int world_size, const Endpoint& master,
                                            milliseconds timeout) {
  using c10d::ProcessGroupGloo;
  const auto options = ProcessGroupGloo::Options::create(timeout);
  const char* interface = std::getenv("GLOO_SOCKET_IFNAME");
  options->devices = {interface != nullptr
                          ? ProcessGroupGloo::createDeviceForInterface(interface)
                          : ProcessGroupGloo::createDeviceForHostname(master.local_host())};
  return c10::make_intrusive<ProcessGroupGloo>(store, rank, world_size, options);
}

// These have no setting but the environment. The user's own values stay.
void configure_nccl(const Endpoint& master, milliseconds timeout) {
  if (master.is_loopback()) setenv("NCCL_SOCKET_IFNAME", "lo", 0);
  // Otherwise a failed peer ends the process, or goes unreported, in place of failing the call.
  setenv("TORCH_NCCL_BLOCKING_WAIT", "1", 0);
  setenv("TORCH_NCCL_NONBLOCKING_TIMEOUT", std::to_string(timeout.count() / 1000).c_str(), 0);
}

}  // namespace

Rendezvous Rendezvous::from_environment(std::string_view backend, double timeout) {
  const char* agent = std::getenv("TORCHELASTIC_USE_AGENT_STORE");
  return {.address = variable("MASTER_ADDR"),
          .port = number_variable("MASTER_PORT"),
          .rank = number_variable("RANK"),
          .world_size = number_variable("WORLD_SIZE"),
          .backend = std::string(backend),
          .timeout = timeout,
          .launcher_serves = agent != nullptr && std::string_view(agent) == "True"};
}

Joined join(const Rendezvous& rendezvous) {
  using BackendType = c10d::ProcessGroup::BackendType;
  check(rendezvous);
  const milliseconds timeout(static_cast<int64_t>(rendezvous.timeout * 1000));
  const int rank = static_cast<int>(rendezvous.rank);
  const int world_size = static_cast<int>(rendezvous.world_size);
  const Endpoint master(rendezvous.address, static_cast<uint16_t>(rendezvous.port));
  const auto store = connect_store(rendezvous, master, timeout);

  const auto presence = [](int member) { return fmt::format("torchc/{}", member); };
  store->set(presence(rank), std::string("1"));

  const auto store_for = [&](const char* device) {
    return c10::make_intrusive<c10d::PrefixStore>(device, store);
  };
  // NCCL meets its peers only at its first call, and compares nothing, so Gloo is always there.
  c10::intrusive_ptr<c10d::Backend> gloo;
  try {
    gloo = make_gloo(store_for("cpu/"), rank, world_size, master, timeout);
  } catch (const c10::DistStoreError& error) {
    fail(ErrorKind::Distributed, "a rank did not join{}: {}",
         rendezvous.backend == "nccl" ? " (a Python rank needs the backend 'cpu:gloo,cuda:nccl')"
                                      : "",
         error.what_without_backtrace());
  }
  // Gloo has met every rank by now, so each has had its turn to say what it is.
  std::vector<std::string> members;
  members.reserve(world_size);
  for (int member = 0; member < world_size; ++member) members.push_back(presence(member));
  const bool compares_calls = store->check(members);

  auto group = c10::make_intrusive<Engine>(store, rank, world_size);
  group->setBackend(at::kCPU, BackendType::GLOO, gloo);
  if (rendezvous.backend == "nccl") {
    configure_nccl(master, timeout);
    group->setDefaultBackend(BackendType::NCCL);
    group->setBackend(at::kCUDA, BackendType::NCCL,
                      cuda::toolkit::make_nccl(store_for("cuda/"), rank, world_size, timeout));
  } else {
    group->setDefaultBackend(BackendType::GLOO);
    group->setBackend(at::kCUDA, BackendType::GLOO, gloo);
  }
  return {group, compares_calls};
}

}  // namespace torchc::distributed
