"""Evaluates Parquet logs on a Spark cluster: spark-submit examples/spark_job.py LOGS REPORT.json

The logs have the columns harmful, country and score_*.
"""

import json
import sys
from pathlib import Path

import scoresweep.spark
from pyspark.sql import SparkSession


def run(spark: SparkSession, logs: str, output: Path) -> None:
    report = scoresweep.spark.evaluate(
        spark.read.parquet(logs), label="harmful", score="score_*", by="country", at=["fpr=0.01"]
    )
    print(report)
    print("best by recall at 1% FPR:", report.best("recall@fpr=0.01"))
    output.write_text(json.dumps(report.to_dict()))


if __name__ == "__main__":
    with SparkSession.builder.appName("scoresweep").getOrCreate() as session:
        run(session, sys.argv[1], Path(sys.argv[2]))
