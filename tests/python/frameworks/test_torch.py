import copy
import datetime

import manual
import numpy as np
import pytest
import scoresweep as ss
import torch
import torch.distributed as distributed
import torchmetrics
from scoresweep import torch as ours
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

ROWS = 301


def data():
    generator = torch.Generator().manual_seed(5)
    classes = torch.randint(3, (ROWS,), generator=generator)
    marks = torch.rand(ROWS, 3, generator=generator) < 0.3
    scores = (torch.randn(ROWS, 3, generator=generator) + torch.eye(3)[classes] + marks).softmax(1).bfloat16()
    return {"Binary": (scores[:, 0], marks[:, 0]), "Multiclass": (scores, classes), "Multilabel": (scores, marks)}


def collection(task):
    size = {"Binary": {}, "Multiclass": {"num_classes": 3}, "Multilabel": {"num_labels": 3}}[task]
    arguments = {"AUROC": {}, "AveragePrecision": {}, "RecallAtFPR": {"fpr": 0.1}, "Report": {"options": {"beta": 2}}}
    return torchmetrics.MetricCollection(
        {name: getattr(ours, task + name)(**size, **own) for name, own in arguments.items()}
    )


def check(task, found):
    scores, target = data()[task]
    scores = scores.double().numpy().reshape(ROWS, -1)
    truth = np.eye(3)[target] if task == "Multiclass" else target.numpy().reshape(ROWS, -1)
    curves = [roc_curve(*pair, drop_intermediate=False) for pair in zip(truth.T, scores.T, strict=True)]
    assert found["AUROC"].item() == pytest.approx(roc_auc_score(truth, scores), abs=1e-12)
    assert found["AveragePrecision"].item() == pytest.approx(average_precision_score(truth, scores), abs=1e-12)
    assert found["RecallAtFPR"].reshape(-1).tolist() == [recall[fpr <= 0.1].max() for fpr, recall, _ in curves]
    assert found["Report"].metric("rows") == ROWS


@pytest.mark.parametrize("task", data())
def test_in_a_collection(task):
    metrics = collection(task)
    scores, target = data()[task]
    metrics.update(scores[:9], target[:9])
    metrics.reset()
    metrics.update(scores[:100], target[:100])
    metrics(scores[100:100], target[100:100])
    assert metrics(scores[100:], target[100:])["Report"].metric("rows") == ROWS - 100
    check(task, metrics.compute())
    check(task, copy.deepcopy(metrics).compute())
    assert len(metrics.compute_groups) == 1


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("BinaryAUROC", {"max_fpr": 0.2, "ignore_index": 255}),
        ("BinaryAveragePrecision", {"ignore_index": -100, "thresholds": None, "validate_args": False}),
        ("MulticlassAUROC", {"num_classes": 3, "average": None, "ignore_index": -1}),
        ("MulticlassAveragePrecision", {"num_classes": 3, "average": "weighted"}),
        ("MultilabelAUROC", {"num_labels": 3, "average": "micro"}),
    ],
)
def test_against_torchmetrics_with_further_dimensions(name, arguments):
    task = next(task for task in data() if name.startswith(task))
    scores, target = (values[:300].unflatten(0, (30, 10)).movedim(1, -1) for values in data()[task])
    target = target.long().clone()
    if "ignore_index" in arguments:
        target[::4] = arguments["ignore_index"]
    expected = getattr(torchmetrics.classification, name)(**arguments)(scores.float(), target)
    torch.testing.assert_close(getattr(ours, name)(**arguments)(scores, target).float(), expected)


def test_weights_and_undefined_values():
    metric = ours.BinaryAUROC()
    assert metric(torch.tensor([0.1, 0.4]), torch.tensor([0, 0]), weight=torch.tensor([1, 3])).isnan()
    metric.update(torch.tensor([0.35]), torch.tensor([1]), weight=torch.tensor([2]))
    assert metric.compute() == 0.25
    metric.update(torch.tensor([0.35]), torch.tensor([1]))
    with pytest.raises(ValueError, match="only some batches"):
        metric.compute()


def run_rank(rank, rendezvous):
    """The first rank has no rows, and the other two have different numbers, of which some are the same rows."""
    timeout = datetime.timedelta(seconds=120)
    distributed.init_process_group("gloo", f"file://{rendezvous}", timeout, world_size=3, rank=rank)
    rows = [None, torch.arange(250), torch.arange(240, ROWS)][rank]
    for task, (scores, target) in data().items():
        metrics = collection(task)
        seen = ss.ClassAccumulator() if task != "Binary" else ss.Accumulator()
        if rows is not None:
            metrics.update(scores[rows], target[rows], ids=rows + 2**40)
            seen.update(target[rows], scores[rows], ids=rows)
        check(task, metrics.compute())
        whole = ss.evaluate(target, scores) if task == "Binary" else ss.evaluate_classes(target, scores)
        assert seen.compute(distributed=True).to_dict() == whole.to_dict()
        assert len(seen) == (0 if rows is None else len(rows))
    assert ours.BinaryAUROC().compute().isnan()
    distributed.destroy_process_group()


def test_uneven_and_empty_ranks(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setenv("PYTHONWARNINGS", "ignore:The ``compute`` method")
    torch.multiprocessing.spawn(run_rank, (tmp_path / "rendezvous",), nprocs=3)


@pytest.mark.parametrize("page", manual.pages("torch"), ids=manual.page_name)
def test_the_manual(page):
    scores, target = data()["Binary"]
    batches = torch.utils.data.TensorDataset(scores[:, None].float().requires_grad_(), target, torch.arange(ROWS))
    loader = torch.utils.data.DataLoader(batches, batch_size=100)
    names = manual.run(page, "torch", loader=loader, model=torch.nn.Identity())
    results = names.get("results") or {"BinaryAUROC": names["BinaryAUROC"]()(scores, target)}
    assert results["BinaryAUROC"].item() == pytest.approx(roc_auc_score(target, scores.float()))


def test_classes_are_positions():
    with pytest.raises(ValueError, match="3 is not among the classes"):
        ours.MulticlassReport(3)(torch.eye(3), torch.tensor([1, 2, 3]))
