doc: Event files for TensorBoard.
namespace: summary_writer
implemented_in: tensorboard
entries:
  - handle: SummaryWriter
    c_name: summary_writer
    cpp: std::shared_ptr<tensorboard::SummaryWriter>
    include: tensorboard/summary_writer.h
    doc: Threads may share it; it has a lock.
