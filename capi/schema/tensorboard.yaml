doc: Event files for TensorBoard.
namespace: summary_writer
implemented_in: tensorboard
includes: [tensorboard/summaries.h]
entries:
  - handle: SummaryWriter
    c_name: summary_writer
    cpp: std::shared_ptr<tensorboard::SummaryWriter>
    include: tensorboard/summary_writer.h
    doc: Threads may share it; it has a lock.

  - summary_writer: tensorboard::SummaryWriter(str log_dir, int? purge_step=None, str filename_suffix="")
    call: tensorboard::make_summary_writer
    doc: >
      Makes the folder and a new file in it. Each event is written at once, so a crash loses none.
      With `purge_step`, TensorBoard hides what earlier runs logged from that step on.
  - func: add_scalar(SummaryWriter self, str tag, float scalar_value, int global_step=0, float? walltime=None) -> ()
  - func: add_scalar.Tensor(SummaryWriter self, str tag, Tensor scalar_value, int global_step=0, float? walltime=None) -> ()
  - func: add_histogram(SummaryWriter self, str tag, Tensor values, int global_step=0, int? bins=None, float? walltime=None) -> ()
    doc: >
      `bins` of equal width, or else TensorBoard's own, which grow by a tenth. Values that are not
      finite are left out, with a warning.
  - func: add_image(SummaryWriter self, str tag, Tensor img_tensor, int global_step=0, float? walltime=None, str dataformats="CHW") -> ()
    doc: >
      uint8 from 0 to 255, or any other dtype from 0 to 1, with 1, 3 or 4 channels. `dataformats`
      names the dimensions: H, W, and perhaps C and N. A batch becomes a grid.
  - func: add_images(SummaryWriter self, str tag, Tensor img_tensor, int global_step=0, float? walltime=None, str dataformats="NCHW") -> ()
    call: tensorboard::add_image
  - func: add_text(SummaryWriter self, str tag, str text_string, int global_step=0, float? walltime=None) -> ()
    doc: TensorBoard shows it as Markdown.
  - func: flush(SummaryWriter self) -> ()
    call: .flush
    doc: Waits until the events have reached the disk.
  - func: close(SummaryWriter self) -> ()
    call: .close
    doc: Flushes and closes the file. A second close does nothing.
  - {func: "path(SummaryWriter self) -> str", call: .path, doc: The event file.}
