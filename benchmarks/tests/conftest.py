"""The benchmarks' tests run apart from the package's, with the same fixtures."""

from tests.conftest import data_folder, paper_server, samples_folder

__all__ = ["data_folder", "paper_server", "samples_folder"]
