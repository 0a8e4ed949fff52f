doc: Records what the whole process runs, as a Chrome trace.
namespace: profiler
implemented_in: profiler
entries:
  - handle: Profiler
    c_name: profiler
    cpp: std::shared_ptr<profiler::Profiler>
    include: profiler/profiler.h
    doc: Any thread may start or stop it. Releasing it stops it.

  - func: new(bool record_shapes=True, int max_events=2000000) -> Profiler
    call: profiler::Profiler::make
    doc: It is stopped. Events past `max_events` are left out, and stopping then warns.
  - func: start(Profiler self) -> ()
    call: .start
    doc: Adds to what it has recorded, from every thread. Only one profiler runs at a time.
  - func: stop(Profiler self) -> ()
    call: .stop
    doc: Ends the ranges that are open. A second stop does nothing.
  - func: export_chrome_trace(Profiler self, str path) -> ()
    call: .export_chrome_trace
    doc: Writes a stopped profiler's events, for Perfetto or chrome://tracing.
  - func: begin_range(str name) -> int
    doc: Opens a named range in the profiler that is running, if any. Returns the id that ends it.
  - func: end_range(int id) -> ()
    doc: It may be called from another thread. An id that is not open is ignored.
