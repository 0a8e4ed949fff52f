"""The peer that replays Python's own CUDA graphs."""

import torch
from gpu_steps import Step, mlp_training, resnet_inference
from main import serve
from peer import Case, case


def graphed(made: Step) -> Case:
    step, batch = made
    static = [tensor.clone() for tensor in batch]
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        check = step(*static).abs().mean().item()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        output = step(*static)

    # What a caller must do to pass a batch and keep the result.
    def replay() -> torch.Tensor:
        for target, source in zip(static, batch, strict=True):
            target.copy_(source)
        graph.replay()
        return output.clone()

    # The graph uses the step's tensors without holding them.
    return Case(replay, [check], lambda: (torch.cuda.synchronize(), step))


if __name__ == "__main__":
    if torch.cuda.is_available():
        case("cuda-mlp-large-replayed", "train")(lambda: graphed(mlp_training(capturable=True)))
        case("cuda-resnet18-1-replayed", "infer")(lambda: graphed(resnet_inference()))
    serve()
