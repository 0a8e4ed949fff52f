doc: "Mixed precision: autocast, and scaling the loss so that small gradients survive float16."
namespace: grad_scaler
implemented_in: amp
includes: [amp/autocast.h]
entries:
  - handle: GradScaler
    c_name: grad_scaler
    cpp: std::shared_ptr<amp::GradScaler>
    include: amp/grad_scaler.h
    doc: It serves one call at a time.

  - func: context::set_autocast(Device device, ScalarType? dtype) -> ()
    modes: true
    doc: >
      This context's calls on "cpu" or "cuda" use float16 or bfloat16 where that is safe. None turns
      it off; do that before the backward pass.
  - {func: "context::get_autocast(Device device) -> ScalarType?", modes: true}

  - grad_scaler: amp::GradScaler(float init_scale=65536.0, float growth_factor=2.0, float backoff_factor=0.5, int growth_interval=2000, bool enabled=True)
    call: amp::make_grad_scaler
    doc: It serves any device.
  - {func: "scale(GradScaler self, Tensor outputs) -> Tensor", call: .scale}
  - func: unscale_(GradScaler self, Optimizer optimizer) -> ()
    call: .unscale
    doc: Divides the gradients by the scale before step would, as for clipping.
  - func: step(GradScaler self, Optimizer optimizer) -> bool
    call: .step
    doc: Steps the optimizer unless a gradient is infinite or NaN. The result is whether it did.
  - func: update(GradScaler self, float? new_scale=None) -> ()
    call: .update
    doc: Call it once for each iteration, after every optimizer has stepped.
  - {func: "get_scale(GradScaler self) -> float", call: .current_scale}
  - {func: "is_enabled(GradScaler self) -> bool", call: .is_enabled}
  - {func: "state_dict(GradScaler self) -> Value", call: .state_dict, doc: In Python's layout.}
  - func: load_state_dict(GradScaler self, Value state_dict) -> ()
    call: .load_state_dict
    doc: A failure changes nothing.
