import ast
import re
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

import pytest

import ldlcc_ref

PACKAGE = Path(ldlcc_ref.__file__).parent
LAYERS = (
    "version reference paper messages extras names votes features simulation testing "
    "aggregators crossvote downstream formats datasets delivery job sklearn report cli "
    "__main__ __init__"
)
# A released name keeps working, so add to this list on purpose and never take from it.
PUBLIC = {
    "ldlcc_ref": "Calibration CrossVote LabelResult Model Refinement Votes auroc brier_score "
    "calibrate calibration_bins confidence_from_outputs cross_vote encode_features "
    "expected_calibration_error label_items load_model majority_vote nearest_neighbors refine "
    "standardize",
    "ldlcc_ref.aggregators": "aggregate crowd_layer dawid_skene eldp_style iwmv kfnn lagnn "
    "majority_vote mnldp",
    "ldlcc_ref.delivery": "Delivery Sheet deliver next_sheet",
    "ldlcc_ref.downstream": "Audit Correction Evaluation NextVotes ReviewQueue Verdict WorkerTable "
    "check_audit correct_labels draw_audit evaluate "
    "krippendorff_alpha next_votes review_queue worker_table",
    "ldlcc_ref.formats": "DistributionFile FeatureFile GoldFile Labels VoteFile read_classes "
    "read_distributions read_features read_gold read_result read_votes",
    "ldlcc_ref.report": "plot_acceptance plot_confidence plot_reliability render_certificate "
    "render_report",
    "ldlcc_ref.reference": "Steps ldlcc",
    "ldlcc_ref.testing": "check_aggregator check_calibrator check_sharpening "
    "distributions features votes",
}


def module_name(path):
    parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def imported_names(path):
    """Every dotted name that a file imports, late imports and those for type checkers too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            if node.level:
                module = resolve_name(module, module_name(path.with_name("__init__.py")))
            yield from (f"{module}.{alias.name}" for alias in node.names)


def imports_by_module():
    """For each module of the package, the others that it imports."""
    paths = {module_name(path): path for path in PACKAGE.rglob("*.py")}
    graph = {}
    for module, path in paths.items():
        names = [name for name in imported_names(path) if name.startswith("ldlcc_ref.")]
        graph[module] = {name if name in paths else name.rpartition(".")[0] for name in names}
    return graph


def layer(module):
    return module.split(".")[1] if "." in module else "__init__"


def test_a_layer_imports_only_from_those_before_it():
    rank = LAYERS.split().index
    for module, imported in imports_by_module().items():
        for name in imported:
            assert rank(layer(name)) <= rank(layer(module)), f"{module} imports {name}"


def test_the_paper_imports_nothing_from_the_rest():
    for module, imported in imports_by_module().items():
        if layer(module) == "paper":
            assert {layer(name) for name in imported} <= {"paper"}, module


def test_there_is_no_circle_of_imports():
    graph = imports_by_module()
    in_order = list(TopologicalSorter(graph).static_order())  # raises on a circle, and names it
    assert set(in_order) == set(graph)


def test_the_tests_import_no_benchmark():
    for path in Path(__file__).parent.rglob("*.py"):
        assert not re.search(r"^\s*(from|import) benchmarks", path.read_text("utf-8"), re.M), path


def test_only_the_command_line_prints_or_sees_argparse():
    for path in PACKAGE.rglob("*.py"):
        if path.parent.name != "cli":
            tree = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
            assert not [node for node in tree if getattr(node, "id", "") == "print"], path
            assert not [name for name in imported_names(path) if "argparse" in name], path


def test_the_naive_twins_share_no_code_with_the_package():
    names = imported_names(Path(__file__).with_name("naive.py"))
    assert not [name for name in names if name.split(".")[0] in ("ldlcc_ref", "jobs")]


@pytest.mark.parametrize("module", PUBLIC)
def test_public_names(module):
    loaded = import_module(module)
    assert set(loaded.__all__) >= set(PUBLIC[module].split())
    assert all(getattr(loaded, name).__doc__ for name in loaded.__all__)


def test_type_checkers_see_the_names_that_load_late():
    declared = {n for n in imported_names(PACKAGE / "__init__.py") if n.startswith("ldlcc_ref.")}
    declared.remove("ldlcc_ref.version.__version__")
    assert declared == {f"{getattr(ldlcc_ref, n).__module__}.{n}" for n in ldlcc_ref.__all__}
