"""Times scoresweep.spark.evaluate against MLlib's BinaryClassificationMetrics with numBins=0, on one DataFrame."""

import argparse
import os
import sys
from functools import partial

import scoresweep.spark
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.sql import DataFrame, SparkSession
from timing import timed


def start_spark(cores: int, memory: str) -> SparkSession:
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    builder = SparkSession.builder.master(f"local[{cores}]").config("spark.driver.memory", memory)
    builder = builder.config("spark.driver.host", "127.0.0.1").config("spark.ui.enabled", False)
    return builder.config("spark.ui.showConsoleProgress", False).getOrCreate()


def make_rows(spark: SparkSession, rows: int, prevalence: float, partitions: int) -> DataFrame:
    labelled = spark.range(0, rows, 1, partitions).selectExpr(f"double(rand(1) < {prevalence}) label")
    df = labelled.selectExpr("label", "double(float(1 / (1 + exp(-randn(2) - 2 * label)))) score").cache()
    df.count()
    return df


def ours(df: DataFrame) -> float:
    area = scoresweep.spark.evaluate(df, label="label", score="score").metric("roc_auc")
    return sys.exit("the rows have only one class: raise --rows or --prevalence") if area is None else area


def mllib(df: DataFrame) -> float:
    """The evaluator calls BinaryClassificationMetrics within the JVM, and unlike its Python wrapper takes numBins."""
    return float(BinaryClassificationEvaluator(rawPredictionCol="score", numBins=0).evaluate(df))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--prevalence", type=float, default=0.01)
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--partitions", type=int, default=8)
    parser.add_argument("--memory", default="8g", help="of the JVM")
    parser.add_argument("--repeats", type=int, default=2, help="the least time counts")
    options = parser.parse_args()

    with start_spark(options.cores, options.memory) as spark:
        df = make_rows(spark, options.rows, options.prevalence, options.partitions)
        (our_time, our_area), (their_time, their_area) = (
            timed(partial(tool, df), options.repeats) for tool in (ours, mllib)
        )
    if abs(our_area - their_area) > 1e-9:
        sys.exit(f"ROC-AUC differs: {our_area} from scoresweep, {their_area} from MLlib")
    print(f"{options.rows:,} rows on local[{options.cores}], ROC-AUC {our_area:.9f} from both")
    print(f"scoresweep {our_time:.2f} s for the default report, MLlib {their_time:.2f} s for ROC-AUC alone")
    print(f"ratio {their_time / our_time:.1f}x")


if __name__ == "__main__":
    main()
