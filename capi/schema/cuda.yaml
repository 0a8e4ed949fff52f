doc: >
  GPUs. Every build has these functions; without CUDA, those that need it fail as unavailable and
  say why. A device of None is the context's current one.
namespace: cuda
implemented_in: cuda
includes: [cuda/devices.h, cuda/streams.h]
entries:
  - handle: Event
    c_name: event
    cpp: std::shared_ptr<cuda::Event>
    include: cuda/streams.h
    doc: A point in a stream. Threads may share it, but one that records it must be alone.

  - func: is_available() -> bool
  - func: unavailable_reason() -> str?
  - func: device_count() -> int
  - func: device_name(Device? device=None) -> str
  - {func: "current_device(Device? device=None) -> Device", call: "cuda::resolve", doc: The device with its index.}
  - func: synchronize(Device? device=None) -> ()
  - func: manual_seed(int seed) -> ()
    doc: Seeds the current device's generator. Without CUDA it does nothing, as in Python.
  - func: manual_seed_all(int seed) -> ()
  - func: memory_stats(Device? device=None) -> Value
    doc: A dict with Python's keys, such as "allocated_bytes.all.current" and "reserved_bytes.all.peak".
  - func: reset_peak_memory_stats(Device? device=None) -> ()
  - func: empty_cache() -> ()

  - func: context::set_stream(Stream? stream) -> ()
    modes: true
    doc: >
      This context's calls then use that stream, and its device as the current one. None goes back
      to the default stream of the context's device.
  - func: context::set_device(Device device) -> ()
    modes: true
    doc: This context's calls then use that device as the current one, and its default stream.

  - {func: "stream::new(Device? device=None, int priority=0) -> Stream", call: "cuda::new_stream"}
  - {func: "stream::current(Device? device=None) -> Stream", call: "cuda::current_stream"}
  - {func: "stream::default(Device? device=None) -> Stream", call: "cuda::default_stream"}
  - {func: "stream::device(Stream self) -> Device", call: .device}
  - {func: "stream::query(Stream self) -> bool", call: .query, doc: Whether all its work is done.}
  - {func: "stream::synchronize(Stream self) -> ()", call: .synchronize}
  - func: stream::wait_stream(Stream self, Stream other) -> ()
    doc: Later work on this stream waits for what `other` holds now.

  - {func: "event::new(bool enable_timing=False) -> Event", call: "cuda::Event::make"}
  - {func: "event::record(Event self, Stream? stream=None) -> ()", call: .record}
  - func: event::wait(Event self, Stream? stream=None) -> ()
    call: .wait
    doc: Later work on the stream waits for the event.
  - {func: "event::query(Event self) -> bool", call: .query}
  - {func: "event::synchronize(Event self) -> ()", call: .synchronize}
  - {func: "event::elapsed_time(Event self, Event end) -> float", call: .elapsed_time, doc: In milliseconds.}
