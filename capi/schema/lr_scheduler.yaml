doc: >
  torch.optim.lr_scheduler. A list of one item, where Python takes a value for each group, serves
  all groups. Callbacks run on the thread that makes or steps the scheduler.
namespace: lr_scheduler
implemented_in: optim
entries:
  - handle: Scheduler
    c_name: scheduler
    cpp: std::shared_ptr<optim::Scheduler>
    include: optim/scheduler.h
    doc: It keeps its optimizer alive, and follows its rule for threads.
