"""Every real file goes through init, run and predict with at most its target named."""

import io
import re
from pathlib import Path

import pandas as pd
import pytest

from optbench.results.read import read_results

# File, target, rows with a target, prepared features, and a test score that a misread file would miss.
FILES = [
    ("everyday/Advertising.csv", None, 200, 3, ("r2", 0.8)),
    ("everyday/AirQualityUCI.csv", "C6H6(GT)", 8991, 12, ("r2", 0.95)),
    ("everyday/ENB2012_data.xlsx", "Y1", 768, 9, ("r2", 0.85)),
    ("everyday/adult.data", None, 32561, 107, ("auc", 0.89)),
    ("everyday/adult.test", None, 16281, 106, ("auc", 0.89)),
    ("everyday/auto-mpg.data", "col1", 398, 7, ("r2", 0.7)),
    ("everyday/autompg.arff", None, 398, 25, ("r2", 0.7)),
    ("everyday/bank-additional.csv", None, 4119, 60, ("auc", 0.88)),
    ("everyday/iris.parquet", None, 150, 4, ("accuracy", 0.85)),
    ("everyday/penguins.csv", "species", 344, 11, ("accuracy", 0.95)),
    ("everyday/penguins.csv", "sex", 333, 11, ("auc", 0.9)),
    ("everyday/watermelon3_utf8.csv", None, 17, 18, None),
    ("everyday/watermelon3_utf8_bom.csv", None, 17, 18, None),
    ("everyday/西瓜数据集3.0.csv", None, 17, 18, None),
    ("everyday/winequality-red.csv", None, 1599, 11, ("r2", 0.25)),
    ("libsvm/a1a", None, 1605, 119, ("auc", 0.83)),
    ("libsvm/a9a", None, 32561, 123, ("auc", 0.89)),
    ("libsvm/a9a.t", None, 16281, 123, ("auc", 0.89)),
    ("libsvm/agaricus.txt.test", None, 1611, 126, ("auc", 0.99)),
    ("libsvm/agaricus.txt.train", None, 6513, 126, ("auc", 0.99)),
    ("libsvm/dna.scale", None, 2000, 180, ("accuracy", 0.9)),
    ("libsvm/dna.scale.t", None, 1186, 180, ("accuracy", 0.88)),
    ("libsvm/heart_scale", None, 270, 13, ("auc", 0.8)),
    ("libsvm/news20-multiclass.gz", None, 2000, 61992, ("accuracy", 0.4)),
    ("libsvm/w8a", None, 49749, 300, ("auc", 0.93)),
]


@pytest.mark.parametrize(("file", "target", "rows", "features", "score"), FILES, ids=[case[0] for case in FILES])
def test_init_run_predict(cli, shared_data, file, target, rows, features, score):
    path = shared_data / file
    assert cli("init", path, *(["--target", target] if target else [])).status == 0
    finished = cli("run", "config.yaml", "training.epochs=5", "seeds=1", "tuning.trials=8", "--no-plots")
    assert finished.status == 0, finished.err
    counts = re.search(r"([\d,]+) rows \(.*?\), ([\d,]+) (?:sparse )?features", finished.err)
    assert [int(count.replace(",", "")) for count in counts.groups()] == [rows, features]

    [folder] = Path("results").iterdir()
    if score:
        assert read_results(folder).metrics[f"test_{score[0]}"].max() > score[1]
    predicted = cli("predict", folder, path)
    assert predicted.status == 0, predicted.err
    predictions = pd.read_csv(io.StringIO(predicted.out))["prediction"]
    assert len(predictions) >= rows
    assert predictions.notna().all()
