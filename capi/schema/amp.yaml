doc: "Mixed precision: autocast, and scaling the loss so that small gradients survive float16."
namespace: grad_scaler
implemented_in: amp
entries:
  - handle: GradScaler
    c_name: grad_scaler
    cpp: std::shared_ptr<amp::GradScaler>
    include: amp/grad_scaler.h
    doc: It serves one call at a time.
