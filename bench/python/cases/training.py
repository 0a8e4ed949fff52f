import torch
from networks import mlp
from peer import LEARNING_RATE, Case, case, tensor_case
from torch import nn

BATCH = 64


def cnn() -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(1, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(32, 64, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(64 * 7 * 7, 10)),
    )


def training(model: nn.Module, *shape: int) -> Case:
    inputs, labels = torch.randn(shape), torch.randint(10, shape[:1])
    adam = torch.optim.Adam(model.parameters(), LEARNING_RATE, fused=True)

    def step() -> torch.Tensor:
        adam.zero_grad()
        loss = nn.functional.cross_entropy(model(inputs), labels)
        loss.backward()
        adam.step()
        return loss

    return tensor_case(step)


case("mlp-small", "train")(lambda: training(mlp(128), BATCH, 784))
case("mlp-large", "train")(lambda: training(mlp(1024), BATCH, 784))
case("cnn", "train")(lambda: training(cnn(), BATCH, 1, 28, 28))
