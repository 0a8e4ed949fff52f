"""The GPU cases' steps. Each takes the batch that comes with it."""

from collections.abc import Callable

import torch
from networks import mlp, resnet18
from peer import LEARNING_RATE

Step = tuple[Callable[..., torch.Tensor], list[torch.Tensor]]


def mlp_training(capturable: bool = False) -> Step:
    model = mlp(1024).cuda()
    adam = torch.optim.Adam(model.parameters(), LEARNING_RATE, fused=True, capturable=capturable)

    def step(inputs: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        adam.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(inputs), labels)
        loss.backward()
        adam.step()
        return loss.detach()

    return step, [torch.randn(64, 784).cuda(), torch.randint(10, (64,)).cuda()]


def resnet_inference() -> Step:
    model = resnet18().eval().cuda()
    torch.set_grad_enabled(False)
    return model, [torch.ones(1, 3, 224, 224).cuda()]
