import copy
import datetime
import io
import warnings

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


@pytest.mark.filterwarnings("ignore:.* gives NaN")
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
        ("MultilabelAUROC", {"num_labels": 3, "average": "micro", "ignore_index": 255}),
        ("MultilabelAveragePrecision", {"num_labels": 3, "average": "weighted", "ignore_index": -1}),
    ],
)
def test_against_torchmetrics_with_further_dimensions(name, arguments):
    task = next(task for task in data() if name.startswith(task))
    scores, target = (values[:300].unflatten(0, (30, 10)).movedim(1, -1) for values in data()[task])
    target = target.long().clone()
    if "ignore_index" in arguments:
        target[::4] = target[1, 0] = arguments["ignore_index"]
    expected = getattr(torchmetrics.classification, name)(**arguments)(scores.float(), target)
    torch.testing.assert_close(getattr(ours, name)(**arguments)(scores, target).float(), expected)


def test_weights_and_undefined_values():
    metric = ours.BinaryAUROC()
    with pytest.warns(UserWarning, match="log the metric itself"):
        assert metric(torch.tensor([0.1, 0.4]), torch.tensor([0, 0]), weight=torch.tensor([1, 3])).isnan()
    metric.update(torch.tensor([0.35]), torch.tensor([1]), weight=torch.tensor([2]))
    assert metric.compute() == 0.25
    metric.update(torch.tensor([0.35]), torch.tensor([1]))
    with pytest.raises(ValueError, match="only some batches"):
        metric.compute()


def check_rows_that_come_later(rank):
    scores, target = data()["Binary"]
    metrics = torchmetrics.MetricCollection([ours.BinaryAUROC(), ours.BinaryAveragePrecision()])
    if rank > 0:
        rows = slice(100 * rank - 100, 100 * rank)
        metrics.update(scores[rows], target[rows], ids=[f"row {at}" for at in range(ROWS)][rows])
    for rows in (200, 200, ROWS):
        if rows == ROWS and rank == 2:
            metrics.update(scores[150:].double(), target[150:], ids=[f"row {at}" for at in range(150, ROWS)])
        found, seen = metrics.compute(), (target[:rows], scores[:rows].float())
        assert found["BinaryAUROC"].item() == pytest.approx(roc_auc_score(*seen), abs=1e-12)
        assert found["BinaryAveragePrecision"].item() == pytest.approx(average_precision_score(*seen), abs=1e-12)
    metric = metrics["BinaryAUROC"]
    metric.sync()
    assert sum(map(len, metric.preds)) == ROWS + 50
    assert metric.compute() == found["BinaryAUROC"]
    metric.unsync()
    assert sum(map(len, metric.preds)) == [0, 100, 251][rank]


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
    check_rows_that_come_later(rank)
    distributed.destroy_process_group()


def test_uneven_and_empty_ranks(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.multiprocessing.spawn(run_rank, (tmp_path / "rendezvous",), nprocs=3)


@pytest.mark.parametrize("page", manual.pages("torch"), ids=manual.page_name)
def test_the_manual(page):
    scores, target = data()["Binary"]
    batches = torch.utils.data.TensorDataset(scores[:, None].float().requires_grad_(), target)
    loader = torch.utils.data.DataLoader(batches, batch_size=100)
    names = manual.run(page, "torch", loader=loader, model=torch.nn.Identity())
    results = names.get("results") or {"BinaryAUROC": names["BinaryAUROC"]()(scores, target)}
    assert results["BinaryAUROC"].item() == pytest.approx(roc_auc_score(target, scores.float()))


def test_classes_are_positions():
    with pytest.raises(ValueError, match="3 is not among the classes"):
        ours.MulticlassReport(3)(torch.eye(3), torch.tensor([1, 2, 3]))


def assert_close(found, expected):
    if isinstance(expected, torch.Tensor):
        torch.testing.assert_close(found, expected.double(), atol=1e-6, rtol=1e-6, equal_nan=True)
    else:
        for pair in zip(found, expected, strict=True):
            assert_close(*pair)


@pytest.mark.parametrize("ignore_index", [None, -1])
@pytest.mark.parametrize("logits", [False, True])
@pytest.mark.parametrize("task", data())
@pytest.mark.parametrize(
    ("name", "limits", "arguments"),
    [
        ("AUROC", [], {"average": "weighted"}),
        ("AveragePrecision", [], {"average": "none"}),
        ("ROC", [], {}),
        ("ROC", [], {"thresholds": 8}),
        ("PrecisionRecallCurve", [], {}),
        ("PrecisionRecallCurve", [], {"thresholds": [0.1, 0.45, 0.7]}),
        *[
            (name, [limit], {})
            for name in [
                "RecallAtFixedPrecision",
                "PrecisionAtFixedRecall",
                "SensitivityAtSpecificity",
                "SpecificityAtSensitivity",
            ]
            for limit in (0.0, 0.617, 1.0)
        ],
    ],
)
def test_a_change_of_import_is_enough(name, limits, arguments, task, logits, ignore_index):
    scores, target = data()[task]
    noise = torch.rand(scores.shape, generator=torch.Generator().manual_seed(1), dtype=torch.float64)
    scores, target = (scores.double() + 0.1 * noise).log() if logits else scores.double(), target.long().clone()
    if ignore_index is not None:
        target.view(-1)[::7] = ignore_index
    sizes = {"num_classes": 3, "num_labels": 3, "ignore_index": ignore_index}
    found, expected = (
        getattr(module, name)(task.lower(), *limits, **sizes, **arguments) for module in (ours, torchmetrics)
    )
    assert type(found).__name__ == type(expected).__name__
    assert_close(found(scores, target), expected(scores, target))


def test_thresholds_leave_an_area_exact():
    scores, target = data()["Multiclass"]
    metric = ours.MulticlassAUROC(3, "macro", 5)
    assert metric.num_classes == 3
    assert metric(scores, target).item() == pytest.approx(roc_auc_score(np.eye(3)[target], scores.float()), abs=1e-12)


def test_the_softmax_is_decided_once_and_makes_no_ties():
    gaps = torch.tensor([0.25, 0.5, 900, 2000, 1000, 3000])
    logits, target = torch.stack([torch.zeros(6), gaps], 1), torch.tensor([0, 1, 0, 0, 1, 1])
    logits[0] += 0.5  # the first batch could pass for probabilities, and its second column ranks wrongly
    logits[5] = torch.tensor([-torch.inf, torch.inf])
    for options, scores in (({}, gaps), ({"logits": False}, logits[:, 1].clamp(max=1e9))):
        metrics = ours.MulticlassAUROC(2, None, **options), ours.MulticlassReport(2, **options)
        for metric in metrics:
            metric.update(logits[:2], target[:2])
            metric.update(logits[2:], target[2:])
        assert metrics[0].compute()[1] == metrics[1].compute().metric("roc_auc@class=1")
        assert metrics[0].compute()[1].item() == pytest.approx(roc_auc_score(target, scores))


def test_a_report_of_logits_has_their_probabilities():
    scores, target = data()["Multiclass"]
    logits, options = (
        scores.double().log() + torch.arange(ROWS * 3).reshape(ROWS, 3).sin(),
        {"at": "threshold=0.5", "logits": True},
    )
    expected = ss.evaluate_classes(target, logits.softmax(1), at="threshold=0.5", calibration=True).scalars()
    assert ours.MulticlassReport(3, options=options)(logits, target).scalars() == pytest.approx(expected)


def test_a_collection_evaluates_once_and_holds_a_byte_for_each_label(monkeypatch):
    calls = []
    evaluate = ours._evaluation.Rows.evaluate
    monkeypatch.setattr(ours._evaluation.Rows, "evaluate", lambda *given: calls.append(1) or evaluate(*given))
    scores, target = (values[:300].reshape(3, 10, 10) for values in data()["Binary"])
    target = target.long()
    target[1:, 4] = 255
    kinds = ours.BinaryAUROC, ours.BinaryAveragePrecision, ours.BinaryRecallAtFPR, ours.BinaryROC
    metrics = torchmetrics.MetricCollection([kind(ignore_index=255) for kind in kinds])
    for count, images in enumerate(([0, 1], [1, 2]), 1):
        metrics.update(scores[images, None], target[images], ids=[f"{at}.png" for at in images])
        kept = target[: count + 1] != 255
        expected = roc_auc_score(target[: count + 1][kept], scores[: count + 1][kept].float())
        assert metrics.compute()["BinaryAUROC"].item() == pytest.approx(expected, abs=1e-12)
        assert len(calls) == count
    held = {part.data_ptr(): part.nbytes for one in metrics.values(False) for part in one.preds + one.target}
    assert sum(held.values()) == 3 * (100 + 3 * 90)


def test_metrics_that_ignore_different_labels_share_no_rows():
    metrics = torchmetrics.MetricCollection(
        {"all": ours.MulticlassAUROC(3, None), "two": ours.MulticlassAUROC(3, None, None, 2)}
    )
    scores, target = data()["Multiclass"]
    first = target != 2
    metrics.update(scores[first], target[first])
    metrics.update(scores[~first], target[~first])
    with pytest.warns(UserWarning, match="NaN"):
        found = metrics.compute()
    assert found["all"][0].item() == pytest.approx(roc_auc_score(target == 0, scores[:, 0].float()))
    assert found["two"][0].item() == pytest.approx(roc_auc_score(target[first] == 0, scores[first, 0].float()))


def test_a_batch_is_copied():
    for metric, scores, target in (
        (ours.BinaryAUROC(), torch.tensor([0.1, 0.9]), torch.tensor([0, 1], dtype=torch.int8)),
        (ours.MulticlassAUROC(2), torch.eye(2), torch.tensor([0, 1])),
        (ours.MultilabelAUROC(2), torch.eye(2), torch.eye(2, dtype=torch.int8)),
    ):
        weight, ids = torch.ones(2), torch.arange(2)
        metric.update(scores, target, weight, ids)
        for values in (scores, target, weight, ids):
            values.zero_()
        assert metric.compute() == 1


def test_saving_after_forward_and_changing_the_type():
    metric = ours.BinaryReport(compute_with_cache=False)
    metric(torch.tensor([0.1, 0.4, 0.35, 0.8]), torch.tensor([0, 0, 1, 1]), ids=torch.arange(4) + 2**40)
    torch.save(metric, saved := io.BytesIO())
    loaded = torch.load(io.BytesIO(saved.getvalue()), weights_only=False).set_dtype(torch.float16)
    assert (loaded.compute().metric("rows"), loaded.compute().metric("roc_auc")) == (4, 0.75)


def test_torchmetrics_wrappers():
    scores, target = data()["Multiclass"]
    expected = roc_auc_score(np.eye(3)[target], scores.float(), average=None)
    by_class = torchmetrics.ClasswiseWrapper(ours.MulticlassAUROC(3, None))(scores, target)
    assert [value.item() for value in by_class.values()] == pytest.approx(expected)
    tracker = torchmetrics.MetricTracker(ours.MulticlassAUROC(3), maximize=True)
    for sign in (1, -1):
        tracker.increment()
        tracker.update(scores if sign > 0 else 1 - scores, target)
    assert tracker.best_metric() == pytest.approx(expected.mean())
    assert (1 - ours.MulticlassAUROC(3))(scores, target).item() == pytest.approx(1 - expected.mean())
    with warnings.catch_warnings(action="ignore"):
        torch.jit.script(ours.BinaryAUROC(ignore_index=-1))


def test_a_single_label_and_an_average_of_recalls():
    scores, target = torch.tensor([[0.1], [0.4], [0.35], [0.8]]), torch.tensor([[0], [0], [1], [1]])
    assert ours.MultilabelAUROC(1)(scores, target) == 0.75
    both = torch.cat([scores, target], 1), target.repeat(1, 2)
    assert ours.MultilabelRecallAtFPR(2, average="macro")(*both) == 0.75


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ours.BinaryRecallAtFPR(2), "fpr is 2"),
        (lambda: ours.BinaryAUROC(2), "max_fpr"),
        (lambda: ours.AUROC("multiclass"), "num_classes is None"),
        (lambda: ours.AUROC("regression"), "task"),
        (lambda: ours.MulticlassROC(3, average="macro"), "for each class"),
        (lambda: ours.BinaryAUROC()(torch.rand(3), torch.tensor([1, -1, 0])), "ignore_index"),
        (lambda: ours.BinaryAUROC()(torch.rand(3), torch.tensor([0, 255, 1])), "255\n.*ignore_index"),
        (
            lambda: ours.MultilabelAUROC(2, ignore_index=255)(torch.eye(2), torch.tensor([[0, 255], [200, 1]]).byte()),
            "200",
        ),
        (lambda: ours.BinaryAUROC()(torch.rand(2, 3), torch.ones(3, 2)), "has the shape"),
        (lambda: ours.MultilabelAUROC(3)(torch.rand(2, 3), torch.ones(3, 3)), "has the shape"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
