"""Imports the modules named on the command line, in that order, and then uses them all."""

import importlib
import sys

for name in sys.argv[1:]:
    importlib.import_module(name)


def main():
    import h5py
    import pandas
    import pyarrow.orc
    import pyarrow.parquet
    import scipy.linalg
    import tensorflow as tf

    table = pyarrow.table({"x": [1.0, 2.0], "y": [3.0, 5.0]})
    pyarrow.orc.write_table(table, "table.orc")
    pyarrow.parquet.write_table(pyarrow.orc.read_table("table.orc"), "table.parquet")
    with h5py.File("matrix.h5", "w") as file:
        file["matrix"] = pandas.read_parquet("table.parquet").to_numpy()
        matrix = file["matrix"][:]
    assert matrix.tolist() == [[1, 3], [2, 5]]
    assert abs(tf.linalg.inv(matrix).numpy() - scipy.linalg.inv(matrix)).max() < 1e-9


main()
