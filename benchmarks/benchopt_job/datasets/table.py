import numpy as np
from benchopt import BaseDataset


class Dataset(BaseDataset):
    name = "table"

    def get_data(self):
        table = np.loadtxt("table.csv", delimiter=",", skiprows=1)
        X, y = table[:, :-1], table[:, -1]
        return {"X": np.c_[(X - X.mean(axis=0)) / X.std(axis=0), np.ones(len(y))], "y": 2 * y - 1}
