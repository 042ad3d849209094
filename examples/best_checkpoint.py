"""Trains a small network on rare positives, and keeps the checkpoint with the best recall at 1% false positives.

The validation scores of all checkpoints stay on their device, and are evaluated in one call.
"""

import copy

import scoresweep
import torch
from torch import Tensor, nn

EPOCHS = 20
METRIC = "recall@fpr=0.01"


def make_rows(count: int, device: str) -> tuple[Tensor, Tensor]:
    """About 5% are positive, by a rule that a linear model cannot learn."""
    features = torch.randn(count, 12, device=device)
    risk = features[:, 0] * features[:, 1] + features[:, 2] + 0.5 * torch.randn(count, device=device)
    return features, risk > 2.4


def train_one_epoch(model: nn.Module, optimizer: torch.optim.Optimizer, features: Tensor, labels: Tensor) -> None:
    for batch in torch.split(torch.randperm(len(labels)), 128):
        loss = nn.functional.binary_cross_entropy_with_logits(model(features[batch]), labels[batch].float())
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()


def main() -> None:
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    training = make_rows(3_000, device)
    validation_features, validation_labels = make_rows(50_000, device)
    model = nn.Sequential(nn.Linear(12, 64), nn.ReLU(), nn.Linear(64, 1), nn.Flatten(0)).to(device)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)

    checkpoints, scores = {}, {}
    for epoch in range(1, EPOCHS + 1):
        train_one_epoch(model, optimizer, *training)
        name = f"epoch_{epoch:02}"
        checkpoints[name] = copy.deepcopy(model.state_dict())
        with torch.no_grad():
            scores[name] = model(validation_features)

    report = scoresweep.evaluate(validation_labels, scores, at="fpr=0.01")
    for point in report.points:
        print(f"{point['model']}  {point['recall']:.2%} recall at 1% FPR")
    best = report.best(METRIC)
    model.load_state_dict(checkpoints[best])
    print(f"Keeping {best}: flag logits of at least {report.metric('threshold@fpr=0.01', best):.4f}")


if __name__ == "__main__":
    main()
