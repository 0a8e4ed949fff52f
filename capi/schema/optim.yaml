doc: >
  torch.optim. `params` is a list of tensors, a dict of named tensors, or a list of dicts that each
  hold "params" and the options of one group.
namespace: optim
implemented_in: optim
entries:
  - handle: Optimizer
    c_name: optimizer
    cpp: std::shared_ptr<optim::Optimizer>
    include: optim/optimizer.h
    doc: It serves one call at a time, as do the schedulers that drive it.

  - optimizer: Adadelta(Value params, float lr=1.0, float rho=0.9, float eps=1e-06, float weight_decay=0, bool? foreach=None, *, bool capturable=False, bool maximize=False, bool differentiable=False)
  - optimizer: Adafactor(Value params, float lr=0.01, float beta2_decay=-0.8, Value? eps=None, float d=1.0, float weight_decay=0, *, bool? foreach=None, bool maximize=False)
    doc: eps is a pair whose first item may be None; by default (None, 1e-3).
  - optimizer: Adagrad(Value params, float lr=0.01, float lr_decay=0, float weight_decay=0, float initial_accumulator_value=0, float eps=1e-10, bool? foreach=None, *, bool maximize=False, bool differentiable=False, bool? fused=None)
  - optimizer: Adam(Value params, float lr=0.001, float[] betas=[0.9, 0.999], float eps=1e-08, float weight_decay=0, bool amsgrad=False, *, bool? foreach=None, bool maximize=False, bool capturable=False, bool differentiable=False, bool? fused=None, bool decoupled_weight_decay=False)
  - optimizer: Adamax(Value params, float lr=0.002, float[] betas=[0.9, 0.999], float eps=1e-08, float weight_decay=0, bool? foreach=None, *, bool maximize=False, bool differentiable=False, bool capturable=False)
  - optimizer: AdamW(Value params, float lr=0.001, float[] betas=[0.9, 0.999], float eps=1e-08, float weight_decay=0.01, bool amsgrad=False, *, bool maximize=False, bool? foreach=None, bool capturable=False, bool differentiable=False, bool? fused=None)
  - optimizer: ASGD(Value params, float lr=0.01, float lambd=0.0001, float alpha=0.75, float t0=1000000.0, float weight_decay=0, bool? foreach=None, bool maximize=False, bool differentiable=False, bool capturable=False)
  - optimizer: LBFGS(Value params, float lr=1.0, int max_iter=20, int? max_eval=None, float tolerance_grad=1e-07, float tolerance_change=1e-09, int history_size=100, str? line_search_fn=None, *, bool maximize=False)
    doc: It has one group, and steps only with a closure.
  - optimizer: Muon(Value params, float lr=0.001, float weight_decay=0.1, float momentum=0.95, bool nesterov=True, float[] ns_coefficients=[3.4445, -4.775, 2.0315], float eps=1e-07, int ns_steps=5, str? adjust_lr_fn=None)
  - optimizer: NAdam(Value params, float lr=0.002, float[] betas=[0.9, 0.999], float eps=1e-08, float weight_decay=0, float momentum_decay=0.004, bool decoupled_weight_decay=False, *, bool? foreach=None, bool maximize=False, bool capturable=False, bool differentiable=False)
  - optimizer: RAdam(Value params, float lr=0.001, float[] betas=[0.9, 0.999], float eps=1e-08, float weight_decay=0, bool decoupled_weight_decay=False, *, bool? foreach=None, bool maximize=False, bool capturable=False, bool differentiable=False)
  - optimizer: RMSprop(Value params, float lr=0.01, float alpha=0.99, float eps=1e-08, float weight_decay=0, float momentum=0, bool centered=False, bool capturable=False, bool? foreach=None, bool maximize=False, bool differentiable=False)
  - optimizer: Rprop(Value params, float lr=0.01, float[] etas=[0.5, 1.2], float[] step_sizes=[1e-06, 50.0], *, bool capturable=False, bool? foreach=None, bool maximize=False, bool differentiable=False)
  - optimizer: SGD(Value params, float lr=0.001, float momentum=0, float dampening=0, float weight_decay=0, bool nesterov=False, *, bool maximize=False, bool? foreach=None, bool differentiable=False, bool? fused=None)
  - optimizer: SparseAdam(Value params, float lr=0.001, float[] betas=[0.9, 0.999], float eps=1e-08, bool maximize=False)

  - func: optimizer::step(Optimizer self) -> ()
    call: .step
    doc: Updates each parameter that has a gradient. If one of them is refused, none changes.
  - func: optimizer::step.closure(Optimizer self, Callback closure) -> Value
    call: .step
    doc: >
      Calls `closure`, on this thread and with gradients on, to compute the loss and its gradients;
      then steps. Returns what the closure first returned.
  - {func: "optimizer::zero_grad(Optimizer self, bool set_to_none=True) -> ()", call: .zero_grad}
  - {func: "optimizer::name(Optimizer self) -> str", call: .name}
  - {func: "optimizer::defaults(Optimizer self) -> Value", call: .defaults}
  - func: optimizer::param_groups(Optimizer self) -> Value
    call: .param_groups
    doc: A dict for each group, with its options as they are now and its "params".
  - {func: "optimizer::add_param_group(Optimizer self, Value param_group) -> ()", call: .add_param_group}
  - {func: "optimizer::get_option(Optimizer self, str name, int group=0) -> Value", call: .option}
  - func: optimizer::set_option(Optimizer self, str name, Value value, int? group=None) -> ()
    call: .set_option
    doc: >
      In one group, or in all. "lr" may be a tensor of one element, which later numbers then fill,
      so that a captured graph sees them.
  - func: optimizer::state_dict(Optimizer self) -> Value
    call: .state_dict
    doc: In Python's layout. As there, it shares its tensors with the optimizer.
  - func: optimizer::load_state_dict(Optimizer self, Value state_dict) -> ()
    call: .load_state_dict
    doc: Copies the state and the options in. A failure changes nothing.
