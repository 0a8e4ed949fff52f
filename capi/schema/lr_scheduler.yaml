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

  - scheduler: LambdaLR(Optimizer optimizer, Callback[1] lr_lambda, int last_epoch=-1)
    doc: "`lr_lambda` takes the epoch, and returns a factor for the initial rate."
  - scheduler: MultiplicativeLR(Optimizer optimizer, Callback[1] lr_lambda, int last_epoch=-1)
    doc: "`lr_lambda` takes the epoch, and returns a factor for the last rate."
  - scheduler: StepLR(Optimizer optimizer, int step_size, float gamma=0.1, int last_epoch=-1)
  - scheduler: MultiStepLR(Optimizer optimizer, int[] milestones, float gamma=0.1, int last_epoch=-1)
  - scheduler: ConstantLR(Optimizer optimizer, float factor=0.3333333333333333, int total_iters=5, int last_epoch=-1)
  - scheduler: LinearLR(Optimizer optimizer, float start_factor=0.3333333333333333, float end_factor=1.0, int total_iters=5, int last_epoch=-1)
  - scheduler: ExponentialLR(Optimizer optimizer, float gamma, int last_epoch=-1)
  - scheduler: PolynomialLR(Optimizer optimizer, int total_iters=5, float power=1.0, int last_epoch=-1)
  - scheduler: CosineAnnealingLR(Optimizer optimizer, int T_max, float eta_min=0.0, int last_epoch=-1)
  - scheduler: CosineAnnealingWarmRestarts(Optimizer optimizer, int T_0, int T_mult=1, float eta_min=0.0, int last_epoch=-1)
  - scheduler: CyclicLR(Optimizer optimizer, float[1] base_lr, float[1] max_lr, int step_size_up=2000, int? step_size_down=None, str mode="triangular", float gamma=1.0, Callback? scale_fn=None, str scale_mode="cycle", bool cycle_momentum=True, float[1] base_momentum=0.8, float[1] max_momentum=0.9, int last_epoch=-1)
  - scheduler: OneCycleLR(Optimizer optimizer, float[1] max_lr, int? total_steps=None, int? epochs=None, int? steps_per_epoch=None, float pct_start=0.3, str anneal_strategy="cos", bool cycle_momentum=True, float[1] base_momentum=0.85, float[1] max_momentum=0.95, float div_factor=25.0, float final_div_factor=10000.0, bool three_phase=False, int last_epoch=-1)
  - scheduler: ReduceLROnPlateau(Optimizer optimizer, str mode="min", float factor=0.1, int patience=10, float threshold=0.0001, str threshold_mode="rel", int cooldown=0, float[1] min_lr=0.0, float eps=1e-08)
  - scheduler: SequentialLR(Optimizer optimizer, Scheduler[] schedulers, int[] milestones, int last_epoch=-1)
  - scheduler: ChainedScheduler(Scheduler[] schedulers, Optimizer? optimizer=None)

  - func: scheduler::step(Scheduler self, float? metrics=None, float? epoch=None) -> ()
    call: .step
    doc: >
      ReduceLROnPlateau needs `metrics`, and no other takes them. `epoch` jumps to that epoch; only
      CosineAnnealingWarmRestarts takes a fraction. A failure changes nothing.
  - {func: "scheduler::get_last_lr(Scheduler self) -> Value", call: .last_lr, doc: A list with each group's rate.}
  - {func: "scheduler::last_epoch(Scheduler self) -> int", call: .last_epoch}
  - {func: "scheduler::name(Scheduler self) -> str", call: .name}
  - {func: "scheduler::optimizer(Scheduler self) -> Optimizer", call: .optimizer}
  - {func: "scheduler::state_dict(Scheduler self) -> Value", call: .state_dict, doc: In Python's layout.}
  - func: scheduler::load_state_dict(Scheduler self, Value state_dict) -> ()
    call: .load_state_dict
    doc: >
      The rates in force are part of the optimizer's state, so load that too, after making the
      scheduler. A failure changes nothing.
