doc: Random number generators. A seed is the bits of a uint64.
namespace: generator
implemented_in: random
includes: [runtime/random.h]
entries:
  - func: random::manual_seed(int seed) -> ()
    call: random::manual_seed_all
    doc: Seeds the default generator of every device.
  - func: new(Device device="cpu") -> Generator
    call: random::make
  - func: default(Device device="cpu") -> Generator
    call: random::default_generator
    doc: The generator that operators use when they are given none.
  - func: manual_seed(Generator self, int seed) -> ()
  - func: seed(Generator self) -> int
    doc: Seeds it from the system's entropy, and returns the seed.
  - func: initial_seed(Generator self) -> int
  - func: get_state(Generator self) -> Tensor
  - func: set_state(Generator self, Tensor state) -> ()
  - {func: device(Generator self) -> Device, call: .device}
