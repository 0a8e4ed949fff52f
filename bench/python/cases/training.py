import torch
from networks import mlp, resnet18
from peer import LEARNING_RATE, Case, case, tensor_case
from torch import nn

BATCH = 64


def cnn() -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(1, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(32, 64, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(64 * 7 * 7, 10)),
    )


class Recurrent(nn.LSTM):
    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return super().forward(inputs)[0]


def tagger(layers: list[nn.Module], width: int) -> nn.Module:
    return nn.Sequential(*layers, nn.Flatten(0, 1), nn.Linear(width, 10))


def encoder() -> nn.Module:
    return tagger([nn.TransformerEncoderLayer(384, 6, 1536, 0.0) for _ in range(6)], 384)


def training(model: nn.Module, *shape: int) -> Case:
    """Sequences have a label for each token."""
    rows = shape[0] * shape[1] if len(shape) == 3 else shape[0]
    inputs, labels = torch.randn(shape), torch.randint(10, (rows,))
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
case("resnet18", "train")(lambda: training(resnet18(), 8, 3, 224, 224))
case("lstm", "train")(lambda: training(tagger([Recurrent(128, 256, 2)], 256), 64, 32, 128))
case("encoder", "train")(lambda: training(encoder(), 128, 8, 384))
